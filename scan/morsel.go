package scan

import (
	"slices"
	"sync"

	"github.com/tarnlake/tarn/internal/datafile"
	"github.com/tarnlake/tarn/internal/predicate"
	"github.com/tarnlake/tarn/internal/rowset"
)

// The size of a morsel, in batches, before it is rounded up to whole pages. On an object store each of its columns
// costs a request.
const morselBatches, remoteMorselBatches = 16, 64

// morsel is the rows that a reader takes at a time.
type morsel struct {
	file *fileScan
	rows rowset.Set
	rank rank

	// The columns that filters need, and the others.
	early, late prefetch
}

type prefetch struct {
	once    sync.Once
	release func()
}

// cut divides the wanted rows of f where the pages of a column that is read end, so that few are decoded twice.
func (s *Scan) cut(f *fileScan, rows rowset.Set) error {
	if s.request.Order != nil && s.plan.pruning {
		if err := s.cutInOrder(f, rows); err != nil || f.morsels != nil {
			return err
		}
	}
	size := int64(morselBatches * s.request.BatchSize)
	if f.Source.Remote {
		size = int64(remoteMorselBatches * s.request.BatchSize)
		if s.request.Limit > 0 {
			size = int64(s.request.BatchSize)
		}
	}
	var lead datafile.Cursor
	defer lead.Detach()
	field, stored := s.leadField(f)
	lead.Attach(f.handle, field)
	for len(rows) > 0 {
		end := endAfter(rows, size)
		if stored && end < rows.Span().To {
			page, err := lead.PageAround(s.ctx, end-1)
			if err != nil {
				return err
			}
			end = page.To
		}
		f.morsels = append(f.morsels, &morsel{file: f, rows: rows.Clip(rowset.Range{To: end}), rank: f.rank})
		if rows = rows.From(end); len(rows) > 0 {
			rows[0].From = max(rows[0].From, end)
		}
	}
	return nil
}

// endAfter returns where about size rows of work end. A lone row costs as much as many in a row.
func endAfter(rows rowset.Set, size int64) int64 {
	const gapCost = 4096
	for i, r := range rows {
		if i > 0 {
			size -= min(r.From-rows[i-1].To, gapCost)
		}
		if r.Len() >= size {
			return r.From + max(size, 1)
		}
		size -= r.Len()
	}
	return rows.Span().To
}

// leadField returns a field that reading f is likely to decode.
func (s *Scan) leadField(f *fileScan) (int, bool) {
	var fields []int
	for i, conjunct := range s.conjuncts {
		if !f.certain[i].Covers(rowset.Range{To: f.Rows}) {
			fields = append(fields, conjunct.Columns()...)
		}
	}
	for _, condition := range s.request.Conditions {
		fields = append(fields, condition.Fields...)
	}
	for _, field := range slices.Concat(fields, s.request.Fields) {
		if field != RowID && f.Stores(field) {
			return field, true
		}
	}
	return 0, false
}

// fetch starts fetching m's pages from an object store: those of the other columns too if they are likely to be needed.
func (s *Scan) fetch(m *morsel) {
	if !m.file.Source.Remote {
		return
	}
	m.early.once.Do(func() {
		fields := s.filterFields(m)
		if len(fields) == 0 || m.rows.Len() <= int64(s.request.BatchSize) || s.survivorsAbound() {
			m.late.once.Do(func() { fields = append(fields, s.outputFields()...) })
		}
		m.early.release = m.file.handle.Prefetch(s.ctx, fields, m.rows)
	})
}

// fetchLate makes sure that the pages of some surviving rows come in one round trip.
func (r *Reader) fetchLate(survivors rowset.Range) (release func()) {
	s, m := r.scan, r.morsel
	if s.survivorsAbound() {
		m.late.once.Do(func() {
			m.late.release = m.file.handle.Prefetch(s.ctx, s.outputFields(), m.rows.Clip(rowset.Range{From: survivors.From, To: m.file.Rows}))
		})
	}
	missing := slices.DeleteFunc(s.outputFields(), func(field int) bool { return r.cursor(field).Holds(survivors.From) })
	return m.file.handle.Prefetch(s.ctx, missing, rowset.Set{survivors})
}

// survivorsAbound reports whether most pages have had a row that passes the filters.
func (s *Scan) survivorsAbound() bool {
	hits := s.hits.Load()
	return hits >= 4 && 8*hits >= s.windows.Load()
}

func (s *Scan) outputFields() []int {
	return slices.DeleteFunc(slices.Clone(s.request.Fields), func(field int) bool { return field == RowID })
}

// filterFields returns the fields that are needed to filter m.
func (s *Scan) filterFields(m *morsel) (fields []int) {
	for i, conjunct := range s.conjuncts {
		if !m.file.certain[i].Covers(m.rows.Span()) {
			fields = append(fields, conjunct.Columns()...)
		}
	}
	for _, condition := range s.request.Conditions {
		fields = append(fields, condition.Fields...)
	}
	for _, live := range s.request.Live {
		fields = append(fields, live.Field)
	}
	return fields
}

func (m *morsel) release() {
	for _, p := range []*prefetch{&m.early, &m.late} {
		if p.once.Do(func() {}); p.release != nil {
			p.release()
		}
	}
}

// renarrow applies to a morsel the live filters that have come or tightened since its file was narrowed.
func (s *Scan) renarrow(m *morsel) (rows rowset.Set, err error) {
	f, tally := m.file, s.plan.tally
	if rows = m.rows; f.fromEnd && f.emitted.Load() >= s.request.Order.Rows {
		tally.rows[byTopK].Add(rows.Len())
		return nil, nil
	}
	for i, live := range s.request.Live {
		filter := live.Slot.Load()
		if filter == nil || !s.plan.pruning || filter == f.filters[i] && !live.Threshold {
			continue
		}
		before := rows.Len()
		if rows, err = f.handle.ByPages(s.ctx, rows, predicate.In(live.Field, filter.Domain).Simplify(f.Stats)); err != nil {
			return nil, err
		}
		tally.rows[live.rung()].Add(before - rows.Len())
	}
	return rows, nil
}
