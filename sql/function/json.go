package function

import (
	"bytes"
	"encoding/json"
	"slices"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
)

// jsonType is the type rule of a function of a document and paths.
func jsonType(result func(*Call) error) func(*Call) error {
	return func(c *Call) error {
		for _, path := range c.Args[1:] {
			c.Fallible = c.Fallible || !path.Constant
			if _, err := parseJSONPath([]byte(path.Value.Str)); err != nil && path.Value.Class == types.BytesClass {
				return err
			}
		}
		return result(c)
	}
}

// jsonFinder returns what a row's paths lead to in its document, or nil, and whether that is JSON at all. Several paths,
// or one with *, give an array. The value lasts until the next call.
type jsonFinder func(row int) (value []byte, valid bool)

func withJSON(run func(*Kernel, jsonFinder)) func(Call) routine {
	return func(Call) routine {
		paths := compiled[[]jsonStep]{compile: parseJSONPath}
		var found [][]byte
		var list []byte
		return func(k *Kernel) {
			in := k.texts(0)
			run(k, func(row int) ([]byte, bool) {
				document, several := trimSpace(in.at(row)), len(k.args) > 2
				valid := isJSON(document)
				found = found[:0]
				for _, arg := range k.args[1:] {
					if steps := paths.of(k, arg.BytesAt(row)); valid && k.err == nil {
						found = appendFound(found, document, steps)
						several = several || slices.ContainsFunc(steps, func(s jsonStep) bool { return s.all })
					}
				}
				switch {
				case valid && len(k.args) == 1:
					return document, true
				case len(found) == 0:
					return nil, valid
				case !several:
					return found[0], true
				}
				joined := joiner{k: k, dst: append(list[:0], '['), separator: []byte{','}}
				for _, value := range found {
					joined.add(value)
				}
				list = append(joined.dst, ']')
				return list, true
			})
		}
	}
}

func appendCompact(dst, value []byte) []byte {
	if len(value) == 0 || value[0] != '[' && value[0] != '{' {
		return append(dst, value...)
	}
	buffer := bytes.NewBuffer(dst)
	if json.Compact(buffer, value) != nil {
		return append(dst, value...)
	}
	return buffer.Bytes()
}

func extractJSON(k *Kernel, find jsonFinder) {
	k.fillTexts(func(dst []byte, i int) ([]byte, bool) {
		value, _ := find(i)
		return appendCompact(dst, value), value != nil
	})
}

func extractText(k *Kernel, find jsonFinder) {
	k.fillTexts(func(dst []byte, i int) ([]byte, bool) {
		value, _ := find(i)
		if value != nil && value[0] == '"' {
			return appendUnquoted(dst, value), true
		}
		return appendCompact(dst, value), value != nil
	})
}

// extractPart is extractText, with JSON's null as NULL.
func extractPart(k *Kernel, find jsonFinder) {
	extractText(k, func(row int) ([]byte, bool) {
		value, valid := find(row)
		if string(value) == "null" {
			return nil, valid
		}
		return value, valid
	})
}

// extractNumber is NULL for what is no number, or would lose something as an integer.
func extractNumber(k *Kernel, find jsonFinder) {
	to := k.call.Result
	if to.IsFloat() {
		k.fillFloats(func(i int) (float64, bool) {
			value, _ := find(i)
			return types.ParseFloat(value, to)
		})
		return
	}
	k.fillInts(func(i int) (int64, bool) {
		const fractionDigits = 18
		value, _ := find(i)
		scaled, ok := types.ParseDecimal(value, fractionDigits, types.TowardZero)
		n, fraction := scaled.FloorDiv(types.Pow10(fractionDigits))
		return int64(n.Lo), ok && fraction == 0 && to.Holds(n)
	})
}

func extractBoolean(k *Kernel, find jsonFinder) {
	k.fillInts(func(i int) (int64, bool) {
		value, _ := find(i)
		return int64(vector.Bit(string(value) == "true")), string(value) == "true" || string(value) == "false"
	})
}

func extractIsNull(k *Kernel, find jsonFinder) {
	k.fillInts(func(i int) (int64, bool) {
		value, _ := find(i)
		return int64(vector.Bit(string(value) == "null")), value != nil
	})
}

func pathExists(k *Kernel, find jsonFinder) {
	k.fillInts(func(i int) (int64, bool) {
		value, valid := find(i)
		return int64(vector.Bit(value != nil)), valid
	})
}

func jsonLength(k *Kernel, find jsonFinder) {
	k.fillInts(func(i int) (int64, bool) {
		value, _ := find(i)
		if value == nil || value[0] != '[' && value[0] != '{' {
			return 1, value != nil
		}
		return int64(countMembers(value)), true
	})
}

func jsonKeys(k *Kernel, find jsonFinder) {
	k.spans = k.spans[:0]
	var heap []byte
	k.fillLists(func(i int) (int, bool) {
		value, _ := find(i)
		if value == nil || value[0] != '{' || !k.claimElements(int64(len(value)/8)) {
			return 0, false
		}
		first := len(k.spans)
		for key := range jsonMembers(value) {
			start := len(heap)
			heap = appendUnquoted(heap, key)
			k.spans = append(k.spans, vector.NewSpan(start, len(heap)-start))
		}
		return len(k.spans) - first, true
	})
	k.setTextElements(heap)
}

func jsonValidity(text []byte) int64 { return int64(vector.Bit(isJSON(text))) }
