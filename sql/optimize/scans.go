package optimize

import (
	"context"

	"golang.org/x/sync/errgroup"

	"github.com/tarnlake/tarn/internal/fault"
	"github.com/tarnlake/tarn/internal/predicate"
	"github.com/tarnlake/tarn/scan"
	"github.com/tarnlake/tarn/sql/expr"
	"github.com/tarnlake/tarn/sql/function"
	"github.com/tarnlake/tarn/sql/plan"
)

// tableScan is a scan, with what the plan has no place for. Until columns are pruned, node.Read is indexed by field.
type tableScan struct {
	node             *plan.Scan
	table            *scan.Table
	partitionColumns columnSet

	inexact  []*condition          // Those that node.Pruning does not express.
	inferred []predicate.Predicate // From across joins.
	files    *scan.Plan
	stats    map[int]predicate.Stats
}

func (o *optimizer) findScans(tables []*scan.Table) {
	each(o.query.Root, func(node *plan.Scan) {
		s := &tableScan{node: node, table: tables[node.Table.Index], stats: map[int]predicate.Stats{}}
		for _, field := range s.table.Schema().PartitionFields() {
			s.partitionColumns.add(node.Read[field].ID)
		}
		node.Files, o.scans = len(o.scans), append(o.scans, s)
	})
}

// absorb makes a scan enforce conditions: by its predicate, else per partition, else row by row.
func (o *optimizer) absorb(s *tableScan, conditions []*condition) {
	if len(conditions) == 0 {
		return
	}
	fields := make(map[expr.ColumnID]int, len(s.node.Read))
	for _, column := range s.node.Read {
		if fields[column.ID] = column.Field; !column.Type.IsScalar() {
			fields[column.ID] = -1
		}
	}
	parts := make([]predicate.Predicate, len(conditions))
	for i, c := range conditions {
		var exact bool
		if parts[i], exact = expr.ToPredicate(o.env, c.expr, func(id expr.ColumnID) int { return fields[id] }); exact {
			continue
		}
		s.inexact = append(s.inexact, c)
		if !o.absorbIntoPartitions(s, c) {
			s.node.Filters = append(s.node.Filters, c.expr)
		}
	}
	s.node.Pruning = predicate.And(parts...)
}

// planScans reads the manifests of all scans at once.
func (o *optimizer) planScans(ctx context.Context) ([]*scan.Plan, error) {
	files := make([]*scan.Plan, len(o.scans))
	group, ctx := errgroup.WithContext(ctx)
	for i, s := range o.scans {
		group.Go(func() (err error) {
			defer fault.Recover(&err)
			err = s.plan(ctx, o.env, o.settings)
			files[i] = s.files
			return err
		})
	}
	return files, group.Wait()
}

func (s *tableScan) plan(ctx context.Context, env *function.Env, settings plan.Settings) error {
	if len(s.inferred) > 0 {
		s.node.Pruning = predicate.And(append(s.inferred, s.node.Pruning)...)
	}
	partitions, err := s.partitionTest(env)
	if err != nil {
		return err
	}
	s.files, err = s.table.Plan(ctx, scan.Pruning{
		Predicate: s.node.Pruning, Partitions: partitions, Off: !settings.Pruning, Members: s.node.Members,
	})
	if err == nil {
		s.node.Estimated = s.estimate()
	}
	return err
}

// statsOf remembers each answer, which takes a pass over the files.
func (s *tableScan) statsOf(field int) predicate.Stats {
	stats, known := s.stats[field]
	if !known {
		stats = s.files.Stats(field)
		s.stats[field] = stats
	}
	return stats
}
