package exec

import (
	"context"
	"slices"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/scan"
	"github.com/tarnlake/tarn/sql/plan"
)

// summarised aggregates only the files that the manifests cannot answer for, and adds what those say of the others.
type summarised struct{ *aggregateOperator }

func (s summarised) run(ctx context.Context, d demand, out sink) error {
	source := s.scans[s.node.Input.(*plan.Scan)]
	var fields []int
	var bounded []bool
	positions, read := make([]int, len(s.node.Calls)), layoutOf(source.node)
	for i, call := range s.node.Calls {
		if len(call.Args) > 0 {
			positions[i] = len(fields)
			fields = append(fields, source.node.Read[slices.Index(read, call.Args[0].Column)].Field)
			bounded = append(bounded, call.Function != "count")
		}
	}
	var known scan.Summary
	known, source.files = source.files.summarise(fields, bounded)
	return s.aggregateOperator.run(ctx, d, func(ctx context.Context, worker int, scanned *vector.Batch) error {
		row := &vector.Batch{Len: 1}
		for i, call := range s.node.Calls {
			value := withSummary(call, scanned.Columns[i].Value(0), known, positions[i])
			row.Columns = append(row.Columns, vector.FromValues(call.Type, value))
		}
		return out(ctx, worker, row)
	})
}

func withSummary(call plan.AggregateCall, scanned types.Value, known scan.Summary, field int) types.Value {
	switch {
	case len(call.Args) == 0:
		return types.IntValue(scanned.Int64() + known.Rows)
	case call.Function == "count":
		return types.IntValue(scanned.Int64() + known.NonNull[field])
	}
	bound, sign := known.Min[field], 1
	if call.Function == "max" {
		bound, sign = known.Max[field], -1
	}
	if scanned.IsNull() || !bound.IsNull() && types.Compare(bound, scanned)*sign < 0 {
		return bound
	}
	return scanned
}
