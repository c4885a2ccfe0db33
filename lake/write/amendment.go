package write

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/lsm/engine"
	"github.com/tarnlake/tarn/scan"
)

// Amendment turns rows of [Writer.Rows] into what makes a table lose or change them, just as SQL would.
type Amendment struct {
	// Reads lists the fields of each old row that are needed. With ReadsRowIDs, its [scan.RowID] follows them.
	Reads       []int
	ReadsRowIDs bool

	writer   *Writer
	set      []int // Nil for a DELETE.
	retracts bool  // An old row is retracted first, for the changelog.
}

// hasOption reports whether a table has an option of a column, such as fields.x.sequence-group.
func (s *shape) hasOption(ending string) bool {
	for key := range s.schema.Options {
		if strings.HasPrefix(key, "fields.") && strings.HasSuffix(key, ending) {
			return true
		}
	}
	return false
}

// whyNoDelete returns nil if a -D removes a row.
func (s *shape) whyNoDelete() error {
	removal := s.engine.Name + ".remove-record-on-delete"
	switch {
	case !s.keyed():
		return nil
	case s.engine.IgnoreDeletes:
		return errors.New("it has 'ignore-delete' = 'true'")
	case s.engine.Name == engine.FirstRow:
		return errors.New("its merge engine, first-row, keeps every key's first row")
	case s.engine.Folds() && (!s.schema.Options.Bool(removal, false) || s.hasOption(".sequence-group")):
		return fmt.Errorf("its merge engine, %s, removes rows only with '%s' = 'true' and without sequence groups", s.engine.Name, removal)
	}
	return nil
}

// MayDropPartitions reports whether a DELETE of whole partitions should use [Writer.DeletePartitions], which leaves
// no changelog.
func (w *Writer) MayDropPartitions() bool {
	logs := w.keyed() && (w.producer() != "" || w.schema.Options.Bool("delete.force-produce-changelog", false))
	return len(w.job.Named) == 0 && (!logs || w.whyNoDelete() != nil)
}

// NewDelete refuses a table in which deleted rows would stay.
func (w *Writer) NewDelete() (*Amendment, error) {
	if err := w.whyNoDelete(); err != nil {
		return nil, fmt.Errorf("rows cannot be deleted from %s: %w", w.table.Name, err)
	}
	w.amended = []int{}
	a := &Amendment{writer: w, ReadsRowIDs: !w.keyed()}
	for field, f := range w.schema.Fields {
		// A folding engine would build the key's next row on the values of its -D.
		needed := f.Type.NotNull || slices.Contains(w.schema.PrimaryKeys, f.Name) || slices.Contains(w.engine.Sequence, field)
		if w.keyed() && (needed || !w.engine.Folds()) {
			a.Reads = append(a.Reads, field)
		}
	}
	return a, nil
}

// NewUpdate refuses a table in which some fields would not simply take their new values.
func (w *Writer) NewUpdate(set []int) (*Amendment, error) {
	refuse := func(format string, args ...any) error {
		return fmt.Errorf("%s cannot be updated: %s", w.table.Name, fmt.Sprintf(format, args...))
	}
	switch name := w.engine.Name; {
	case name == engine.FirstRow, name == engine.Aggregation:
		return nil, refuse("its merge engine, %s, would not replace the old values", name)
	case name == engine.PartialUpdate && (w.hasOption(".sequence-group") || w.hasOption("aggregate-function")):
		return nil, refuse("its merge engine, partial-update, has sequence groups or aggregates, which would not replace the old values")
	}
	w.amended = set
	a := &Amendment{writer: w, set: set, ReadsRowIDs: !w.keyed(), retracts: w.producer() == "input" && w.engine.Name == engine.Deduplicate}
	for field, f := range w.schema.Fields {
		isSet := slices.Contains(set, field)
		if isSet && slices.Contains(w.schema.PrimaryKeys, f.Name) {
			return nil, refuse("the column %q is in the primary key; INSERT the new rows and DELETE the old", f.Name)
		}
		if !isSet || a.retracts || slices.Contains(w.engine.Sequence, field) {
			a.Reads = append(a.Reads, field)
		}
	}
	return a, nil
}

// Apply changes old rows, which come from a plan and have places as for [Writer.Write]. values has the new values by
// field, and nil for a default.
func (a *Amendment) Apply(ctx context.Context, worker int, first int64, plan *scan.Plan, old *vector.Batch, values []*vector.Vector) error {
	w := a.writer
	if a.ReadsRowIDs {
		if w.delete(plan, old.Columns[len(a.Reads)]); a.set == nil {
			return nil
		}
	}
	before := make([]*vector.Vector, len(w.schema.Fields))
	for i, field := range a.Reads {
		before[field] = old.Columns[i]
	}
	write := func(columns []*vector.Vector, kind, first int64) error {
		kinds := constant(vector.FromValues(types.Of(types.TinyInt), types.IntValue(kind)), old.Len)
		return w.Write(ctx, worker, first, &vector.Batch{Columns: append(slices.Clip(columns), kinds), Len: old.Len})
	}
	if a.set == nil {
		for field, f := range w.schema.Fields {
			if before[field] == nil {
				before[field] = constant(vector.FromValues(f.Type, types.Value{}), old.Len)
			}
		}
		return write(before, engine.Delete, first)
	}
	after, err := a.updated(before, values, first, old.Len)
	if err == nil {
		err = write(after, engine.UpdateAfter, first)
	}
	if err == nil && a.retracts {
		err = write(before, engine.UpdateBefore, first-int64(old.Len))
	}
	return err
}

func constant(single *vector.Vector, n int) *vector.Vector {
	v := new(vector.Vector)
	v.Repeat(single, n)
	return v
}

// updated returns the new rows, unless the merge would not let one of them win.
func (a *Amendment) updated(before, values []*vector.Vector, first int64, n int) ([]*vector.Vector, error) {
	w, after := a.writer, slices.Clone(before)
	for _, field := range a.set {
		if after[field] = values[field]; after[field] == nil {
			value, err := w.defaultOf(field)
			if err != nil {
				return nil, err
			}
			after[field] = constant(value, n)
		}
		if row := slices.Index(after[field].Nulls, true); row >= 0 && w.engine.Name == engine.PartialUpdate {
			return nil, &RowError{first + int64(row), w.schema.Fields[field].Name, "NULL cannot replace a value under merge-engine=partial-update"}
		}
	}
	if at := slices.IndexFunc(a.set, func(field int) bool { return slices.Contains(w.engine.Sequence, field) }); at >= 0 {
		was, is, f := pick(before, w.engine.Sequence), pick(after, w.engine.Sequence), w.schema.Fields[a.set[at]]
		for row := range n {
			if w.engine.Compare(is, row, was, row) < 0 {
				return nil, &RowError{first + int64(row), f.Name,
					Spell(after[a.set[at]], row, f.Type, w.zone) + " comes before the old value in sequence.field, so the old row would stay"}
			}
		}
	}
	return after, nil
}

// Describe names an old row by its key or, without one, by its first values.
func (a *Amendment) Describe(old *vector.Batch, row int) string {
	const few = 3
	schema := a.writer.schema
	var parts []string
	for i, field := range a.Reads {
		if f := schema.Fields[field]; slices.Contains(schema.PrimaryKeys, f.Name) || !a.writer.keyed() && i < few {
			parts = append(parts, f.Name+" = "+Spell(old.Columns[i], row, f.Type, a.writer.zone))
		}
	}
	if len(parts) == 0 {
		return "a row"
	}
	return "the row with " + strings.Join(parts, ", ")
}
