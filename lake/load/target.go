package load

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/tarnlake/tarn/internal/suggest"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/lake/write"
)

// columnIndex finds a column by its name, or by another spelling of it such as Order ID for order_id.
type columnIndex struct {
	fields       []types.Field
	names        []string
	exact, loose map[string]int
}

func newColumnIndex(fields []types.Field) *columnIndex {
	x := &columnIndex{exact: map[string]int{}, loose: map[string]int{}}
	for _, field := range fields {
		x.add(field)
	}
	return x
}

func (x *columnIndex) add(field types.Field) {
	position, key := len(x.fields), looseName(field.Name)
	x.fields, x.names, x.exact[field.Name] = append(x.fields, field), append(x.names, field.Name), position
	if _, taken := x.loose[key]; taken {
		position = -1
	}
	x.loose[key] = position
}

func looseName(name string) string {
	return strings.Map(func(r rune) rune {
		if r == ' ' || r == '_' || r == '-' || r == '\u00a0' || r == '\r' || r == '\n' {
			return -1
		}
		return r
	}, strings.ToLower(name))
}

// find returns -1 if no column has the name.
func (x *columnIndex) find(name string) int {
	if position, ok := x.exact[name]; ok {
		return position
	} else if position, ok := x.loose[looseName(name)]; ok && name != "" {
		return position
	}
	return -1
}

// count returns how many names are columns. x may be nil.
func (x *columnIndex) count(names []string) (n int) {
	for _, name := range names {
		if x != nil && x.find(name) >= 0 {
			n++
		}
	}
	return n
}

func (x *columnIndex) typeOf(name string) (types.Type, bool) {
	if position := x.find(name); position >= 0 {
		return x.fields[position].Type, true
	}
	return types.Of(types.Varchar), true
}

// target is the table that rows go to.
type target struct {
	*loader
	*columnIndex
	writer *write.Writer
}

// match returns the position in the table of each of a file's columns, or -1. all says that the file has no others.
func (t *target) match(file string, names []string, all bool) ([]int, error) {
	positions, from := make([]int, len(names)), make([]string, len(t.fields))
	// With all of the table's columns there, another name is not a misspelling.
	covered := all && t.count(names) == len(t.fields)
	for i, name := range names {
		position := t.find(name)
		switch positions[i] = position; {
		case position < 0 && (name == "" || t.Reading.IgnoreExtra):
		case position < 0 && covered && name != numberedName(i):
			t.notify("%s: the column %.*q was not loaded, because %s lacks it", file, shownRunes, name, t.Table)
		case position < 0:
			return nil, fmt.Errorf("%s: %s has no column %.*q (--ignore-extra-columns skips it)%s",
				file, t.Table, shownRunes, name, suggest.Hint(name, t.names))
		case from[position] != "":
			return nil, fmt.Errorf("%s: both %q and %q name the column %s", file, from[position], name, t.names[position])
		default:
			from[position] = name
		}
	}
	var missing []string
	for position, field := range t.fields {
		if !all || from[position] != "" {
			continue
		} else if field.Type.NotNull && field.Default == nil {
			return nil, fmt.Errorf("%s lacks the column %s, which cannot be NULL", file, field.Name)
		}
		missing = append(missing, field.Name)
	}
	if missing != nil {
		t.notify("%s lacks %.200s, so its rows have NULL or the default there", file, strings.Join(missing, ", "))
	}
	return positions, nil
}

// firstFault keeps the error of the earliest row, though a batch is made a column at a time.
type firstFault struct {
	row int
	err error
}

func (f *firstFault) note(row int, err error) {
	if f.err == nil || row < f.row {
		*f = firstFault{row, err}
	}
}

// put writes the rows with which fill fills the worker's batch. where names the place of one.
func (t *target) put(ctx context.Context, w *worker, rows int, where func(row int) string, fill func(*firstFault)) error {
	w.batch.Columns, w.batch.Len = vector.Resize(w.batch.Columns, len(t.fields)), rows
	clear(w.batch.Columns)
	var first firstFault
	if fill(&first); first.err != nil {
		return first.err
	}
	err := t.writer.Write(ctx, w.id, w.place, &w.batch)
	if bad, ok := errors.AsType[*write.RowError](err); ok && bad.Place >= w.place && bad.Place < w.place+int64(rows) {
		return fmt.Errorf("%s, column %s: %s", where(int(bad.Place-w.place)), bad.Column, bad.Reason)
	}
	w.place += int64(rows)
	return err
}

// converter returns the worker's converter for a column of the table.
func (w *worker) converter(t *target, position int, s spelling) *converter {
	if w.converters == nil {
		w.converters = make([]converter, len(t.fields))
	}
	c := &w.converters[position]
	if c.loader == nil {
		*c = converter{loader: t.loader, to: t.fields[position].Type, zone: types.Zone{Location: t.zone()}}
	}
	c.spelling = s
	return c
}
