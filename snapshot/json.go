package snapshot

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
)

// object is a JSON object. Decoding into structs would spend longer on reflection, once per process, than a small
// table's metadata takes to read. Absent and null members read as zero; the first of a wrong type is noted in *err.
type object struct {
	members map[string]any
	err     *error
}

func parseObject(data []byte) (object, error) {
	decoder := json.NewDecoder(bytes.NewReader(bytes.TrimPrefix(data, []byte("\uFEFF"))))
	decoder.UseNumber()
	var tree any
	if err := decoder.Decode(&tree); errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return object{}, errors.New("the file is truncated")
	} else if err != nil {
		return object{}, err
	}
	root := object{err: new(error)}
	return root.nested("the file", tree), nil
}

func (o object) failf(format string, args ...any) {
	if *o.err == nil {
		*o.err = fmt.Errorf(format, args...)
	}
}

func expect[T any](o object, name string, value any) T {
	typed, ok := value.(T)
	if !ok && value != nil {
		o.failf("%s has the wrong JSON type", name)
	}
	return typed
}

func (o object) nested(name string, value any) object {
	return object{members: expect[map[string]any](o, name, value), err: o.err}
}

func (o object) require(keys ...string) {
	for _, key := range keys {
		if o.members[key] == nil {
			o.failf("%s is missing", key)
		}
	}
}

func (o object) text(key string) string { return expect[string](o, key, o.members[key]) }

func (o object) list(key string) []any { return expect[[]any](o, key, o.members[key]) }

func (o object) texts(key string) (texts []string) {
	for _, item := range o.list(key) {
		texts = append(texts, expect[string](o, key, item))
	}
	return texts
}

func (o object) integer(key string, absent int64) int64 {
	number := expect[json.Number](o, key, o.members[key])
	if number == "" {
		return absent
	}
	n, err := number.Int64()
	if err != nil {
		o.failf("%s is not a 64-bit integer", key)
	}
	return n
}

func (o object) optionalInteger(key string) *int64 {
	if o.members[key] == nil {
		return nil
	}
	return new(o.integer(key, 0))
}

func (o object) optionalText(key string) *string {
	if o.members[key] == nil {
		return nil
	}
	return new(o.text(key))
}

// mapOf reads each member of the object under a key. It returns nil if there are none.
func mapOf[T any](o object, key string, read func(object, string) T) (values map[string]T) {
	nested := o.nested(key, o.members[key])
	for name := range nested.members {
		if values == nil {
			values = make(map[string]T, len(nested.members))
		}
		values[name] = read(nested, name)
	}
	return values
}

// members is a JSON object to be written, in order.
type members []member

type member struct {
	key   string
	value any
}

func (m *members) add(key string, value any) { *m = append(*m, member{key, value}) }

func (m *members) addIf(wanted bool, key string, value any) {
	if wanted {
		m.add(key, value)
	}
}

// MarshalJSON implements [json.Marshaler].
func (m members) MarshalJSON() ([]byte, error) {
	text := []byte{'{'}
	for _, member := range m {
		value, err := json.Marshal(member.value)
		if err != nil {
			return nil, err
		}
		text = fmt.Appendf(text, "%q:%s,", member.key, value)
	}
	return append(bytes.TrimSuffix(text, []byte{','}), '}'), nil
}

func (m members) encode() []byte {
	text, _ := json.MarshalIndent(m, "", "  ") // Members are only of types that can be encoded.
	return text
}
