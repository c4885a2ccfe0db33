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

// Summarise answers for the files whose counts are exact, and the bounds of those fields that are marked as bounded.
// The rest must be scanned.
func (p *Plan) Summarise(fields []int, bounded []bool) (known Summary, rest *Plan) {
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
			stats[i], nonNull[i], exact = exactStats(file, fields[i], bounded[i], rows)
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

func exactStats(file plannedFile, field int, bounded bool, rows int64) (stats predicate.Stats, nonNull int64, exact bool) {
	stats, nulls := file.CountedStats(field)
	switch {
	case stats.AllNull:
		return stats, 0, true
	case !file.Stores(field):
		return stats, rows, true
	}
	// The bounds of strings may be cut, and those of floats leave out NaN. A file's first and last keys are whole.
	if key := file.Source.Key; len(key) > 0 && key[0] == field && file.First[0].Class == types.BytesClass {
		stats.Min, stats.Max, bounded = file.First[0], file.Last[0], false
	}
	exact = !bounded || stats.Min.Class == types.IntClass && stats.Max.Class == types.IntClass
	// A deleted row may be the one that holds a bound, or a NULL.
	return stats, rows - nulls, exact && nulls >= 0 && rows == file.Rows
}
