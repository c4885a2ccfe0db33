// Package tabledef makes and changes table definitions, under the rules of Java Paimon.
package tabledef

import (
	"fmt"
	"slices"
	"time"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/snapshot"
)

// Draft is a schema in the making. After an error it must be thrown away.
type Draft struct {
	*snapshot.Schema
	// Before is the schema that the draft changes, or nil for a new table.
	Before *snapshot.Schema
	// Latest is the table's latest snapshot, or nil if it has none.
	Latest  *snapshot.Snapshot
	Notices []string
}

// Fault is an error that is about an option or a column, so that a caller can point at it.
type Fault struct {
	Option, Column string
	Message        string
}

func (f *Fault) Error() string { return f.Message }

func optionFault(key, format string, args ...any) error {
	return &Fault{Option: key, Message: fmt.Sprintf(format, args...)}
}

func columnFault(name, format string, args ...any) error {
	return &Fault{Column: name, Message: fmt.Sprintf(format, args...)}
}

// New starts the first schema of a table. It numbers the fields, and takes keys from the options primary-key and
// partition.
func New(definition *snapshot.Schema) (*Draft, error) {
	d := &Draft{Schema: definition.Clone()}
	d.ID, d.HighestFieldID = 0, -1
	for i, field := range d.Fields {
		d.Fields[i] = d.numbered(field)
	}
	for key, names := range map[string]*[]string{"primary-key": &d.PrimaryKeys, "partition": &d.PartitionKeys} {
		if _, ok := d.Options[key]; !ok {
			continue
		}
		if len(*names) > 0 {
			return nil, optionFault(key, "the option '%s' repeats what the statement defines; keep one of the two", key)
		}
		*names = d.Options.List(key)
		delete(d.Options, key)
	}
	for i, field := range d.Fields {
		if slices.Contains(d.PrimaryKeys, field.Name) {
			d.Fields[i].Type.NotNull = !d.Options.Bool("primary-key.nullable", false)
		}
	}
	return d, nil
}

// Next starts the schema that follows a table's current one.
func Next(current *snapshot.Schema, latest *snapshot.Snapshot) *Draft {
	d := &Draft{Schema: current.Clone(), Before: current, Latest: latest}
	d.ID++
	return d
}

// numbered returns a field with new ids for itself and the fields of rows within it.
func (d *Draft) numbered(field types.Field) types.Field {
	d.HighestFieldID++
	field.ID = d.HighestFieldID
	field.Type = d.numberedType(field.Type)
	return field
}

func (d *Draft) numberedType(t types.Type) types.Type {
	t.Fields = slices.Clone(t.Fields)
	for i, member := range t.Fields {
		if t.Kind == types.Row {
			t.Fields[i] = d.numbered(member)
		} else {
			t.Fields[i].Type = d.numberedType(member.Type)
		}
	}
	return t
}

// Finish checks the draft, and makes it ready to be stored.
func (d *Draft) Finish() error {
	d.TimeMillis = time.Now().UnixMilli()
	return d.check()
}

// Noticef notes something that the user should be told if the draft is stored.
func (d *Draft) Noticef(format string, args ...any) {
	d.Notices = append(d.Notices, fmt.Sprintf(format, args...))
}
