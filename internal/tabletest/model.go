package tabletest

import (
	"maps"
	"slices"
)

// model is what a bucket should show. It follows from the changes alone, whatever files hold them.
type model struct {
	appended []*record
	latest   map[string]*record // By key. A retraction stays, to beat late arrivals, until a compaction drops it.
	settled  []*record          // The rows at that compaction.
}

func (t *Table) remember(b *bucket, r *record) {
	m := &b.model
	if t.key == nil {
		m.appended = append(m.appended, r)
		return
	}
	if r.kind.retracts() && t.enabled("ignore-delete") {
		return
	}
	if m.latest == nil {
		m.latest = map[string]*record{}
	}
	key := string(serialise(r.key, t.key))
	if old := m.latest[key]; old == nil || t.compareSequenceFields(r, old) >= 0 {
		m.latest[key] = r
	}
}

func (m *model) settle() {
	maps.DeleteFunc(m.latest, func(_ string, r *record) bool { return r.kind.retracts() })
	m.settled = m.current()
}

func (m *model) current() []*record {
	records := slices.SortedFunc(maps.Values(m.latest), compareKeys)
	return slices.DeleteFunc(records, func(r *record) bool { return r.kind.retracts() })
}

// Rows returns the rows that a read should give. With deletion vectors, a key's changes show only once compacted.
func (t *Table) Rows() []Row {
	return t.collect(func(b *bucket) []*record {
		switch {
		case t.key == nil:
			return b.model.appended
		case t.hasVectors():
			return b.model.settled
		}
		return b.model.current()
	})
}

// OptimizedRows returns the rows that a read of $ro should give.
func (t *Table) OptimizedRows() []Row {
	return t.collect(func(b *bucket) (records []*record) {
		for _, f := range b.files {
			if t.key == nil || f.level() == TopLevel {
				records = append(records, f.living()...)
			}
		}
		return records
	})
}

func (t *Table) collect(visible func(*bucket) []*record) (rows []Row) {
	for _, b := range t.buckets {
		for _, r := range visible(b) {
			rows = append(rows, r.values(t.fields))
		}
	}
	return rows
}
