package function

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"
)

// FuzzJSONPaths compares the walk over a document's text with package json's tree.
func FuzzJSONPaths(f *testing.F) {
	for _, seed := range []string{`{"a": [1, {"b": "],\"\\"}], "\u00e9": null}`, ` [ [] , {} ,"'" ] `, `[1,]`, `01`, `{"a"}`, "\"\n\"", `1 2`, ``,
		strings.Repeat("[", 500) + strings.Repeat("]", 500), `["\ud800", "\x"]`, `[1e, -, .5]`} {
		f.Add([]byte(seed), "$.a[last].b")
	}
	f.Fuzz(func(t *testing.T, text []byte, path string) {
		valid := isJSON(text)
		if valid != json.Valid(text) {
			t.Fatalf("%q: valid is %t", text, valid)
		}
		if !valid {
			return
		}
		if steps, err := parseJSONPath([]byte(path)); err == nil {
			appendFound(nil, trimSpace(text), steps)
		}
		var want []any
		if json.Unmarshal(text, &want) != nil {
			return
		}
		found := appendFound(nil, trimSpace(text), []jsonStep{{inArray: true, all: true}})
		for i := range max(len(want), len(found)) {
			var got any
			if len(found) != len(want) || json.Unmarshal(found[i], &got) != nil || !reflect.DeepEqual(got, want[i]) {
				t.Fatalf("%q has the elements %q", text, found)
			}
		}
	})
}
