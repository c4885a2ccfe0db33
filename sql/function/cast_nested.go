package function

import (
	"bytes"
	"slices"
	"strconv"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
)

// members returns the types of the children that a vector of a nested type has.
func members(t types.Type) []types.Type {
	if t.Kind != types.Row {
		return []types.Type{t.Element()}
	}
	all := make([]types.Type, len(t.Fields))
	for i, field := range t.Fields {
		all[i] = field.Type
	}
	return all
}

// everyMember reports whether two nested types have one shape, and their members, by place, pass a test.
func everyMember(from, to types.Type, test func(from, to types.Type) bool) bool {
	from, to = asMap(from), asMap(to)
	if from.Kind != to.Kind || len(from.Fields) != len(to.Fields) || !from.IsNested() {
		return false
	}
	for i, field := range from.Fields {
		if !test(field.Type, to.Fields[i].Type) {
			return false
		}
	}
	return true
}

func canCast(from, to types.Type) bool {
	switch {
	case from.Kind == types.Opaque, to.Kind == types.Opaque:
		return false
	case from.Kind == types.Null:
		return true
	case from.IsNested() && to.IsNested():
		return everyMember(from, to, canCast)
	case from.IsNested():
		return to.IsString()
	case to.IsNested():
		return from.IsString()
	}
	return to.Kind != types.Null
}

// memberCast converts one child. It returns nil once the batch has failed.
type memberCast func(k *Kernel, child *vector.Vector) *vector.Vector

func newMemberCast(env *Env, from, to types.Type) memberCast {
	if CastChangesNothing(from, to) {
		return func(_ *Kernel, child *vector.Vector) *vector.Vector { return child }
	}
	cast, args := NewKernel(castCall(env, from, to)), make([]*vector.Vector, 1)
	return func(k *Kernel, child *vector.Vector) *vector.Vector {
		cast.room, args[0] = k.room, child
		out, err := cast.Run(args, child.Len)
		k.adopt(err)
		return out
	}
}

// newNestedCast converts a list or a row member by member.
func newNestedCast(c Call) routine {
	var casts []memberCast
	for i, to := range members(c.Result) {
		casts = append(casts, newMemberCast(c.Env, members(c.Args[0].Type)[i], to))
	}
	inputs, outputs := vector.NewVectors(len(casts)), make([]*vector.Vector, len(casts))
	return func(k *Kernel) {
		if in := k.args[0]; in.Width == vector.Struct {
			for i, cast := range casts {
				inputs[i].Field(in, i)
				outputs[i] = cast(k, inputs[i])
			}
			k.out.Reset(vector.Struct, k.rows)
			k.out.Nulls = k.nulls
		} else if k.claimCopy(in) {
			in = in.Packed(&k.scratch[0])
			copy(result[vector.Span](k, vector.List), vector.Values[vector.Span](in))
			outputs[0] = casts[0](k, in.Children[0])
		}
		k.out.SetChildren(outputs...)
	}
}

// newNestedParser reads [a, b], {key: value} or {a, b}. It cuts the text into a nested value of strings, and casts that.
func newNestedParser(c Call) routine {
	to, cut := asMap(c.Result), withTextMembers(c.Result)
	cast := newMemberCast(c.Env, cut, to)
	return func(k *Kernel) {
		in, values := k.texts(0), make([]types.Value, k.rows)
		for i := 0; i < k.rows && k.err == nil; i++ {
			if !k.merged.IsNull(i) && k.claimElements(int64(len(in.at(i)))) {
				values[i] = cutNested(trimSpace(in.at(i)), to)
			}
		}
		if out := cast(k, vector.FromValues(cut, values...)); out != nil {
			k.out.View(out, 0, k.rows)
		}
	}
}

func withTextMembers(t types.Type) types.Type {
	t = asMap(t)
	t.Fields = slices.Clone(t.Fields)
	for i := range t.Fields {
		t.Fields[i].Type = types.Of(types.Varchar)
	}
	return t
}

// cutNested returns the texts of a value's members, or NULL if it is not of t's shape.
func cutNested(text []byte, t types.Type) types.Value {
	brackets := "{}"
	if t.Kind == types.Array {
		brackets = "[]"
	}
	if len(text) < 2 || text[0] != brackets[0] || text[len(text)-1] != brackets[1] {
		return types.Value{}
	}
	var items []types.Value
	if t.Kind == types.Row {
		items = make([]types.Value, len(t.Fields))
	}
	count := 0
	for rest, more := text[1:len(text)-1], len(trimSpace(text[1:len(text)-1])) > 0; more; count++ {
		item, after, found, balanced := cutItem(rest, ',')
		key, value, keyed, _ := cutItem(item, ':')
		place := count
		if t.Kind == types.Row && keyed {
			place, item = fieldPlace(t, memberText(key)), value
		}
		switch rest, more = after, found; {
		case !balanced, t.IsMap() && !keyed, t.Kind == types.Row && (place < 0 || place >= len(items)):
			return types.Value{}
		case t.Kind == types.Row:
			items[place] = memberText(item)
		case t.IsMap():
			items = append(items, types.NestedValue(memberText(key), memberText(value)))
		default:
			items = append(items, memberText(item))
		}
	}
	if count != len(items) {
		return types.Value{}
	}
	return types.NestedValue(items...)
}

// cutItem splits text at the first separator that is outside quotes and brackets.
func cutItem(text []byte, separator byte) (item, rest []byte, found, balanced bool) {
	depth, quote := 0, byte(0)
	for i := 0; i < len(text) && depth >= 0; i++ {
		switch c := text[i]; {
		case quote != 0 && c == '\\':
			i++
		case quote != 0:
			quote *= byte(vector.Bit(c != quote))
		case c == '"', c == '\'':
			quote = c
		case c == '[', c == '{':
			depth++
		case c == ']', c == '}':
			depth--
		case c == separator && depth == 0:
			return text[:i], text[i+1:], true, true
		}
	}
	return text, nil, false, depth == 0 && quote == 0
}

func memberText(text []byte) types.Value {
	text = trimSpace(text)
	switch last := len(text) - 1; {
	case bytes.EqualFold(text, []byte("null")):
		return types.Value{}
	case last < 1 || text[0] != text[last]:
	case text[0] == '\'':
		text = text[1:last]
	case text[0] == '"':
		if unquoted, err := strconv.Unquote(string(text)); err == nil {
			return types.BytesValue(unquoted)
		}
		text = appendUnquoted(nil, text)
	}
	return types.BytesValue(string(text))
}
