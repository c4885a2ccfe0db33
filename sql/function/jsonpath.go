package function

import (
	"bytes"
	"encoding/json"
	"fmt"
	"iter"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unsafe"

	"github.com/parquet-go/jsonlite"
)

// jsonStep goes from an object to a member, or from an array to an element.
type jsonStep struct {
	key      string
	index    int
	inArray  bool
	fromLast bool // Whether index counts back from the last element.
	all      bool
}

var jsonStepSyntax = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:\.?\[ *(\*|\d{1,9}|last(?: *- *\d{1,9})?) *\]|\.("(?:[^"\\]|\\.)*"|\*|[^.\["*]+))`)
})

// parseJSONPath reads $, then steps: .key, ."key", .*, [0], [last], [last-1] or [*].
func parseJSONPath(source []byte) ([]jsonStep, error) {
	const maxSteps = 1000
	var steps []jsonStep
	rest, ok := strings.CutPrefix(string(trimSpace(source)), "$")
	for ok && rest != "" {
		match := jsonStepSyntax().FindStringSubmatch(rest)
		if ok = match != nil && len(steps) < maxSteps; ok {
			step := jsonStep{key: string(appendUnquoted(nil, []byte(match[2]))), inArray: match[1] != "", all: match[1]+match[2] == "*"}
			step.fromLast = strings.HasPrefix(match[1], "last")
			step.index, _ = strconv.Atoi(strings.TrimLeft(match[1], "last -"))
			steps, rest = append(steps, step), rest[len(match[0]):]
		}
	}
	if !ok {
		return nil, fmt.Errorf("%.60q is not a JSON path such as $.a[0]", source)
	}
	return steps, nil
}

// appendFound appends the values that steps lead to, as parts of value, which must be valid and have no space around it.
func appendFound(found [][]byte, value []byte, steps []jsonStep) [][]byte {
	if len(steps) == 0 {
		return append(found, value)
	}
	step, place := &steps[0], 0
	if step.inArray && value[0] != '[' || !step.inArray && value[0] != '{' {
		return found
	}
	if step.fromLast {
		place = 2*step.index + 1 - countMembers(value)
	}
	for key, member := range jsonMembers(value) {
		if step.all {
			found = appendFound(found, member, steps[1:])
		} else if step.inArray && place == step.index || !step.inArray && isKey(key, step.key) {
			return appendFound(found, member, steps[1:])
		}
		place++
	}
	return found
}

func isKey(quoted []byte, key string) bool {
	if bytes.IndexByte(quoted, '\\') >= 0 {
		return string(appendUnquoted(nil, quoted)) == key
	}
	return string(quoted[1:len(quoted)-1]) == key
}

func countMembers(value []byte) (count int) {
	for range jsonMembers(value) {
		count++
	}
	return count
}

// jsonMembers yields the quoted keys and the values of a valid object, or the elements of an array without keys.
func jsonMembers(value []byte) iter.Seq2[[]byte, []byte] {
	return func(yield func(key, member []byte) bool) {
		for rest := trimSpace(value[1 : len(value)-1]); len(rest) > 0; {
			var key, member []byte
			if value[0] == '{' {
				key, rest, _, _ = cutItem(rest, ':')
			}
			if member, rest, _, _ = cutItem(rest, ','); !yield(trimSpace(key), trimSpace(member)) {
				return
			}
		}
	}
}

func asString(text []byte) string { return unsafe.String(unsafe.SliceData(text), len(text)) }

func isJSON(text []byte) bool {
	const maxDepth = 10000 // The slower check stops there; the faster one recurses without a limit.
	if len(text) > 2*maxDepth {
		return json.Valid(text)
	}
	return jsonlite.Valid(asString(text))
}

// appendUnquoted appends what a JSON string says, or any other text as it is.
func appendUnquoted(dst, text []byte) []byte {
	if len(text) > 1 && text[0] == '"' {
		if unquoted, err := jsonlite.AppendUnquote(dst, asString(text)); err == nil {
			return unquoted
		}
	}
	return append(dst, text...)
}
