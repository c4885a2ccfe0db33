package tabletest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tarnlake/tarn/internal/binaryrow"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
)

// TopLevel is the level that a full compaction fills and $ro reads.
const TopLevel = 5

// Kind is Paimon's row kind.
type Kind int

// The kinds.
const (
	Insert Kind = iota
	UpdateBefore
	UpdateAfter
	Delete
)

func (k Kind) retracts() bool { return k == UpdateBefore || k == Delete }

// Change is one record of a commit.
type Change struct {
	Kind Kind
	Row  Row
}

// record is a change as a file holds it.
type record struct {
	kind     Kind
	sequence int64
	key      []types.Value
	byID     []types.Value // Shorter than the schema if columns were added since.
}

func (r *record) values(fields []types.Field) Row {
	row := make(Row, len(fields))
	for i, f := range fields {
		row[i] = r.value(f)
	}
	return row
}

func (r *record) value(f types.Field) types.Value {
	if f.ID >= len(r.byID) {
		return types.Value{}
	}
	return r.byID[f.ID]
}

// bucket is one bucket of one partition.
type bucket struct {
	partition    Row
	number       int
	files        []*file
	nextSequence int64
	model        model
}

// Insert commits rows.
func (t *Table) Insert(rows ...Row) {
	changes := make([]Change, len(rows))
	for i, row := range rows {
		changes[i].Row = row
	}
	t.Write(changes...)
}

// Write commits changes to level 0. It stores retractions even under ignore-delete, as a writer did before that was set.
func (t *Table) Write(changes ...Change) {
	records := make([]*record, len(changes))
	for i, change := range changes {
		r := &record{kind: change.Kind, byID: make([]types.Value, t.nextID)}
		for c, f := range t.fields {
			r.byID[f.ID] = change.Row[c]
		}
		r.key, records[i] = r.values(t.key), r
	}
	arrived := map[*bucket][]*record{}
	for i, number := range t.bucketNumbers(records) {
		r := records[i]
		b := t.bucketOf(r.values(t.partition), int(number))
		r.sequence = b.nextSequence
		b.nextSequence++
		arrived[b] = append(arrived[b], r)
		t.remember(b, r)
	}
	for _, b := range t.buckets {
		t.addFiles(b, 0, t.merge(arrived[b]))
	}
	t.commit("APPEND")
}

func (t *Table) bucketNumbers(records []*record) []int32 {
	numbers := make([]int32, len(records))
	if t.bucketCount() <= 1 {
		return numbers
	}
	var key []*vector.Vector
	for _, f := range t.bucketKey {
		key = append(key, vector.FromValues(f.Type, columnOf(records, f)...))
	}
	bucketer, ok := binaryrow.NewBucketer(t.spec.Options["bucket-function.type"], typesOf(t.bucketKey))
	if !ok {
		t.failer.Fatal("no bucket function for ", t.bucketKey)
	}
	bucketer.Buckets(key, t.bucketCount(), numbers)
	return numbers
}

func (t *Table) bucketOf(partition Row, number int) *bucket {
	at, found := slices.BinarySearchFunc(t.buckets, number, func(b *bucket, number int) int {
		return cmp.Or(types.CompareKeys(b.partition, partition), b.number-number)
	})
	if !found {
		t.buckets = slices.Insert(t.buckets, at, &bucket{partition: partition, number: number})
	}
	return t.buckets[at]
}

func (t *Table) bucketDir(b *bucket) string {
	var dir strings.Builder
	for i, f := range t.partition {
		text := b.partition[i].Str // The tests' strings need no escaping.
		if b.partition[i].IsNull() {
			text = "__DEFAULT_PARTITION__"
		} else if !f.Type.IsString() {
			text = fmt.Sprint(b.partition[i].Int64())
		}
		fmt.Fprintf(&dir, "%s=%s/", f.Name, text)
	}
	return fmt.Sprintf("%sbucket-%d/", &dir, b.number)
}

// Compact merges each bucket's files up to a level into that level. In an append table, it rewrites them all.
func (t *Table) Compact(level int) { t.CompactEach(func() int { return level }) }

// CompactEach is Compact with a level chosen for each bucket. Zero leaves the bucket alone.
func (t *Table) CompactEach(choose func() int) {
	for _, b := range t.buckets {
		if level := choose(); level > 0 {
			t.compact(b, level)
		}
	}
	t.commit("COMPACT")
}

func (t *Table) compact(b *bucket, level int) {
	var inputs, above []*file
	var records []*record
	for _, f := range b.files {
		if f.level() > level {
			above = append(above, f)
			continue
		}
		inputs, records = append(inputs, f), append(records, f.living()...)
		t.log.add(t.entry(b, f, deleted))
	}
	b.files = above
	if t.key == nil {
		t.addFiles(b, 0, records)
		return
	}
	if t.hasVectors() {
		records = append(records, supersede(above, records)...)
	}
	records = t.merge(records)
	if t.hasVectors() || len(above) == 0 {
		records = slices.DeleteFunc(records, func(r *record) bool { return r.kind.retracts() })
		b.model.settle()
	}
	if len(inputs) == 1 && inputs[0].level() < level && slices.Equal(inputs[0].records, records) {
		inputs[0].meta.Level = int32(level) // Java moves such a file up under its old name.
		t.adopt(b, inputs[0])
		return
	}
	t.addFiles(b, level, records)
}

func (t *Table) hasVectors() bool { return t.enabled("deletion-vectors.enabled") }

// supersede marks deleted, and returns, the living records in files that share a key with any of newer.
func supersede(files []*file, newer []*record) (older []*record) {
	for _, f := range files {
		for _, r := range newer {
			if at, found := slices.BinarySearchFunc(f.records, r, compareKeys); found && f.dead.CheckedAdd(uint32(at)) {
				older = append(older, f.records[at])
			}
		}
	}
	return older
}

func compareKeys(a, b *record) int { return types.CompareKeys(a.key, b.key) }

// merge sorts records by key and keeps the winner of each.
func (t *Table) merge(records []*record) []*record {
	if t.key == nil {
		return records
	}
	ignored := func(r *record) int { return vector.Bit(r.kind.retracts() && t.enabled("ignore-delete")) }
	slices.SortFunc(records, func(a, b *record) int {
		if order := compareKeys(a, b); order != 0 {
			return order
		}
		return cmp.Or(ignored(a)-ignored(b), t.compareSequenceFields(b, a), cmp.Compare(b.sequence, a.sequence))
	})
	return slices.CompactFunc(records, func(a, b *record) bool { return compareKeys(a, b) == 0 })
}

// compareSequenceFields is positive if a wins. NULL loses in both sort orders.
func (t *Table) compareSequenceFields(a, b *record) int {
	for _, f := range t.sequence {
		x, y := a.value(f), b.value(f)
		if t.spec.Options["sequence.field.sort-order"] == "descending" && !x.IsNull() && !y.IsNull() {
			x, y = y, x
		}
		if order := types.Compare(x, y); order != 0 {
			return order
		}
	}
	return 0
}

// DeleteWhere deletes rows of an append table through deletion vectors.
func (t *Table) DeleteWhere(test func(Row) bool) {
	for _, b := range t.buckets {
		doomed := func(r *record) bool { return test(r.values(t.fields)) }
		b.model.appended = slices.DeleteFunc(b.model.appended, doomed)
		for _, f := range b.files {
			for at, r := range f.records {
				if doomed(r) {
					f.dead.AddInt(at)
				}
			}
		}
	}
	t.commit("OVERWRITE")
}
