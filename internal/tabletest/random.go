package tabletest

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/tarnlake/tarn/internal/types"
)

// Poison in the column n marks a row version that must never be visible. It overflows if anything is added to it.
const Poison = 1<<63 - 1

// Shape is what random tables that will be joined should have in common.
type Shape struct {
	Keys    int // Values of k lie in 0 to Keys-1, and the table has about as many rows.
	Buckets int
}

// Random is a table with a random history. Its first columns are always p, k, j, s, n and v; see [NewRandom].
type Random struct {
	*Table
	History []string // The spec and steps, for a failure's message.

	random *rand.Rand
	shape  Shape
}

// NewRandom writes a table with the columns p (the partition, if any), k and j (the key, if any), s (the sequence
// field, if any), n (BIGINT, see [Poison]), v (INT) and others that come and go.
func NewRandom(failer Failer, dir string, random *rand.Rand, shape Shape) *Random {
	r := &Random{random: random, shape: shape}
	spec := r.randomSpec()
	r.Table = Create(failer, dir, spec)
	r.note("create %s key %v partition %v %v", describeFields(r.fields), spec.Key, spec.Partition, spec.Options)
	r.randomLayout()
	r.randomWrite(shape.Keys, 0, shape.Keys)
	for range random.IntN(7) {
		r.randomStep()
	}
	if r.key != nil && r.hasVectors() && !r.oneIn(4) {
		r.compactTo(1)
	}
	r.cure()
	return r
}

func (r *Random) oneIn(n int) bool { return r.random.IntN(n) == 0 }

// Pick returns one of options.
func Pick[T any](random *rand.Rand, options ...T) T { return options[random.IntN(len(options))] }

func (r *Random) note(format string, args ...any) {
	r.History = append(r.History, fmt.Sprintf(format, args...))
}

func describeFields(fields []types.Field) string {
	var parts []string
	for _, f := range fields {
		parts = append(parts, f.Name+" "+f.Type.String())
	}
	return "(" + strings.Join(parts, ", ") + ")"
}

func (r *Random) randomSpec() Spec {
	integer, long, text := types.Of(types.Int), types.Of(types.BigInt), types.Of(types.Varchar)
	spec := Spec{Options: map[string]string{"bucket": fmt.Sprint(r.shape.Buckets)}, Columns: []types.Field{
		{Name: "p", Type: Pick(r.random, integer, text, types.Of(types.Date))},
		{Name: "k", Type: Pick(r.random, long, long, long, integer)},
		{Name: "j", Type: Pick(r.random, integer, integer, integer, text, text, types.DecimalOf(25, 2), types.TimestampOf(6))},
		{Name: "s", Type: integer}, {Name: "n", Type: long}, {Name: "v", Type: integer},
		{Name: "w", Type: text}, {Name: "x", Type: r.randomType()}, {Name: "y", Type: r.randomType()},
	}}
	set := func(odds int, option, value string) bool {
		chosen := r.oneIn(odds)
		if chosen {
			spec.Options[option] = value
		}
		return chosen
	}
	if r.oneIn(2) {
		spec.Partition = []string{"p"}
	}
	if set(4, "deletion-vectors.enabled", "true") {
		set(2, "deletion-vectors.bitmap64", "true")
	}
	if r.oneIn(5) {
		if !set(2, "bucket", "-1") {
			spec.Options["bucket-key"] = Pick(r.random, "k", "k", "v")
		}
		return spec
	}
	key := Pick(r.random, []string{"k"}, []string{"k", "j"}, []string{"k", "j"}, []string{"j", "k"})
	spec.Key = slices.Concat(spec.Partition, key)
	if set(2, "bucket-key", "k") {
		set(6, "bucket-function.type", "mod")
	}
	if set(2, "sequence.field", "s") {
		set(2, "sequence.field.sort-order", "descending")
	}
	set(8, "ignore-delete", "true")
	return spec
}

func (r *Random) randomType() types.Type {
	return Pick(r.random, types.Of(types.Date), types.Of(types.Date), types.TimestampOf(3), types.TimestampOf(6),
		types.DecimalOf(9, 2), types.DecimalOf(25, 2), types.Of(types.Double), types.Of(types.Boolean), types.Of(types.SmallInt))
}

func (r *Random) randomLayout() {
	rows := func(parts ...int) int { return r.shape.Keys/Pick(r.random, parts...) + 1 }
	r.Layout = Layout{
		ParquetLayout: ParquetLayout{
			GroupRows: rows(1, 4, 12), PageRows: rows(3, 20, 60), Ragged: r.oneIn(2), PagesV2: r.oneIn(4),
			NoDictionary: r.oneIn(3), DictionaryBytes: Pick[int64](r.random, 0, 0, 100),
			NoPageIndexes: r.oneIn(6), NoStatistics: r.oneIn(6), BloomFilters: r.oneIn(3),
		},
		FileRows: rows(1, 1, 3, 8), NoManifestStats: r.oneIn(6), IndexBeside: r.oneIn(2),
		BloomIndex:  Pick(r.random, nil, nil, []string{"w", "v"}, []string{"n"}, []string{"k"}),
		BitmapIndex: Pick(r.random, nil, nil, []string{"w", "v"}, []string{"k", "s"}),
	}
	r.note("layout %+v", r.Layout)
}

func (r *Random) randomStep() {
	keys := r.shape.Keys
	switch r.random.IntN(10) {
	case 0:
		r.randomLayout()
	case 1:
		r.randomAlter()
	case 2:
		r.compactTo(TopLevel)
	case 3, 4:
		var levels []int
		r.CompactEach(func() int {
			levels = append(levels, r.random.IntN(TopLevel+1))
			return levels[len(levels)-1]
		})
		r.note("compact buckets to levels %v", levels)
	default:
		from := Pick(r.random, 0, r.random.IntN(keys))
		r.randomWrite(keys/Pick(r.random, 1, 3, 20)+1, from, Pick(r.random, keys, from+1+r.random.IntN(keys-from)))
	}
}

func (r *Random) compactTo(level int) {
	r.Compact(level)
	r.note("compact to level %d", level)
}

func (r *Random) randomAlter() {
	last := r.fields[len(r.fields)-1]
	switch r.random.IntN(4) {
	case 0:
		r.RenameColumn(last.Name, fmt.Sprint("renamed", r.schemaID))
		r.AddColumn(last.Name, last.Type)
	case 1:
		r.DropColumn(last.Name)
		r.AddColumn(last.Name, r.randomType())
	case 2:
		r.AddColumn(fmt.Sprint("added", r.schemaID), r.randomType())
	case 3:
		if r.spec.Options["bucket-key"] != "v" {
			r.WidenColumn("v", types.Of(types.BigInt))
		}
	}
	r.note("alter to %s", describeFields(r.fields))
}

func (r *Random) randomWrite(count, from, to int) {
	changes := make([]Change, count)
	retractions := r.key != nil && r.oneIn(2)
	drift := r.random.IntN(r.shape.Keys)
	for i := range changes {
		k := from + r.random.IntN(to-from)
		if r.key == nil {
			k = from + i*(to-from)/count
		}
		changes[i].Row = r.randomRow(k, drift)
		if retractions && r.oneIn(4) {
			changes[i].Kind = Pick(r.random, Delete, Delete, UpdateBefore, UpdateAfter)
		}
	}
	r.Write(changes...)
	r.note("write %d changes with k from %d below %d, retractions %t", count, from, to, retractions)
}

// curable reports whether the table can get rid of a row.
func (r *Random) curable() bool { return r.key != nil || r.hasVectors() }

// cure overwrites or deletes the poisoned rows that are still visible, and leaves them in their files.
func (r *Random) cure() {
	const s, n = 3, 4
	poisoned := func(row Row) bool { return row[n] == types.IntValue(Poison) }
	if !slices.ContainsFunc(r.Rows(), poisoned) {
		return
	}
	r.note("overwrite or delete the poisoned rows")
	if r.key == nil {
		r.DeleteWhere(poisoned)
		return
	}
	var changes []Change
	for _, row := range r.collect(func(b *bucket) []*record { return b.model.current() }) {
		if poisoned(row) {
			fresh := r.randomRow(0, r.random.IntN(r.shape.Keys))
			copy(fresh, row[:s+1])
			fresh[n] = types.IntValue(1)
			changes = append(changes, Change{Row: fresh})
			if r.oneIn(2) && !r.enabled("ignore-delete") {
				changes[len(changes)-1] = Change{Delete, row}
			}
		}
	}
	r.Write(changes...)
	if r.hasVectors() || r.oneIn(4) {
		r.compactTo(1)
	}
}
