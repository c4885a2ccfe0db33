package engine

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tarnlake/tarn/internal/vector"
)

// column is how one field is folded.
type column struct {
	field    int
	track    *track
	name     string // Of the function.
	function function
	// Only an aggregated column takes in the records that come late to its sequence group.
	aggregated     bool
	ignoresRetract bool
	keepsOrder     bool // A late record is added like any other, and not as if it had come first.
}

func (f *Folder) newColumn(field int) (c column, err error) {
	schema := f.engine.schema
	name := schema.Fields[field].Name
	options := func(key string) string { return schema.Options["fields."+name+"."+key] }
	c = column{field: field, track: f.tracks[0], name: cmp.Or(options("aggregate-function"), schema.Options["fields.default-aggregate-function"])}
	if at := slices.IndexFunc(f.tracks, func(t *track) bool { return t.covers(field) }); at >= 0 {
		c.track = f.tracks[at]
	}
	switch {
	case slices.Contains(schema.PrimaryKeys, name), slices.Contains(c.track.order, field):
		c.function = always{}
		return c, nil
	case f.engine.Name == Aggregation && slices.Contains(f.engine.Sequence, field):
		c.name = "last_value"
	case c.name == "" && c.track != f.tracks[0]:
		c.function = lastValue{}
		return c, nil
	case c.name == "":
		c.name = "last_non_null_value"
	}
	c.aggregated, c.ignoresRetract = true, schema.Options.Bool("fields."+name+".ignore-retract", false)
	c.keepsOrder = c.name == "collect" && !c.ignoresRetract // Java's wrapper for ignore-retract loses that trait.
	c.function, err = newFunction(c.name, schema.Fields[field].Type, options)
	return c, err
}

func (f *Folder) foldColumn(c *column, values *vector.Vector, groups *Groups) (err error) {
	c.function.begin(values)
	retractor, canRetract := c.function.(retractor)
	first, remembers := c.function.(*firstValue)
	f.picks = vector.Resize(f.picks, groups.Len())
	actions, nulls, at := c.track.actions, values.Nulls, int32(0)
	for g, end := range groups.Ends {
		state := int32(null)
		if remembers {
			first.seen = false
		}
		for ; at < end; at++ {
			input, todo := groups.Order[at], actions[at]
			if nulls != nil && nulls[input] {
				input = null
			}
			if todo >= overwrite {
				state, todo = input, todo-overwrite
			}
			switch {
			case todo == add, todo == addLate && c.keepsOrder:
				state = c.function.add(state, input)
			case todo == skip, todo >= addLate && !c.aggregated:
			case todo == addLate:
				state = c.function.add(input, state)
			case c.ignoresRetract:
			case canRetract:
				state = retractor.retract(state, input)
			default:
				return fmt.Errorf("%s cannot take a retraction; set the column's ignore-retract", c.name)
			}
		}
		f.picks[g] = state
	}
	if values, err = c.function.end(values); err == nil {
		f.takeOrNull(c.field, values)
	}
	return err
}

func (f *Folder) takeOrNull(field int, values *vector.Vector) {
	f.missing = f.missing[:0]
	for g, record := range f.picks {
		if record == null {
			f.missing, f.picks[g] = append(f.missing, int32(g)), 0
		}
	}
	take(&f.result.Values[field], values, f.picks)
	result := f.result.Values[field]
	result.Nulls = nil
	for _, g := range f.missing {
		result.OwnNulls()[g] = true
	}
}
