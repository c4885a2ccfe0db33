package scan

import (
	"github.com/tarnlake/tarn/internal/predicate"
	"github.com/tarnlake/tarn/internal/types"
)

// Summary is what the manifests prove about some rows. Its slices follow the fields asked for.
type Summary struct {
	Rows     int64
	NonNull  []int64
	Min, Max []types.Value // NULL if there are no values.
}

// Summarise answers for the files whose counts, and bounds of fields, are exact. The rest must be scanned.
func (p *Plan) Summarise(fields []int) (known Summary, rest *Plan) {
	known = Summary{NonNull: make([]int64, len(fields)), Min: make([]types.Value, len(fields)), Max: make([]types.Value, len(fields))}
	rest = new(*p)
	if p.table.checkFields(fields) != nil {
		return known, rest
	}
	rest.files = nil
	stats, nonNull := make([]predicate.Stats, len(fields)), make([]int64, len(fields))
	for _, file := range p.files {
		rows, exact := p.exactRows(file)
		for i := 0; i < len(fields) && exact; i++ {
			stats[i], nonNull[i], exact = exactStats(file, fields[i], rows)
		}
		if !exact {
			rest.files = append(rest.files, file)
			continue
		}
		p.tally.removeFile(byMetadataAnswer, file.File, file.Rows)
		p.tally.done.Add(file.Rows)
		known.Rows += rows
		for i := range fields {
			known.add(i, stats[i], nonNull[i])
		}
	}
	return known, rest
}

func (s *Summary) add(i int, stats predicate.Stats, nonNull int64) {
	if nonNull == 0 {
		return
	}
	if s.NonNull[i] == 0 || types.Compare(stats.Min, s.Min[i]) < 0 {
		s.Min[i] = stats.Min
	}
	if s.NonNull[i] == 0 || types.Compare(stats.Max, s.Max[i]) > 0 {
		s.Max[i] = stats.Max
	}
	s.NonNull[i] += nonNull
}

// exactRows counts a file's living rows, if that is known and all of them are wanted.
func (p *Plan) exactRows(file plannedFile) (int64, bool) {
	wanted := p.predicate.IsTrue() || p.pruning && p.predicate.Test(file.Stats) == predicate.All
	switch {
	case !wanted, file.section != nil, file.MayRetract():
		return 0, false
	case file.Deletions != nil:
		return file.Rows - file.Deletions.Cardinality, file.Deletions.Cardinality >= 0
	default:
		return file.Rows, true
	}
}

func exactStats(file plannedFile, field int, rows int64) (stats predicate.Stats, nonNull int64, exact bool) {
	stats, nulls := file.CountedStats(field)
	switch {
	case stats.AllNull:
		return stats, 0, true
	case !file.Stores(field):
		return stats, rows, true
	}
	// The bounds of strings may be cut, those of floats leave out NaN, and either may belong to a deleted row.
	exact = stats.Min.Class == types.IntClass && stats.Max.Class == types.IntClass && nulls >= 0 && rows == file.Rows
	return stats, rows - nulls, exact
}
