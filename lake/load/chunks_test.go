package load

import (
	"encoding/csv"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
)

// Wherever chunks are cut, the fields and their lines are those that encoding/csv wrote.
func TestChunksHoldWholeRecords(t *testing.T) {
	type row struct {
		line   int64
		fields []string
	}
	random, pieces := rand.New(rand.NewPCG(1, 2)), []string{"a", "bcdefghij", ",", `"`, "\n", " ", "é"}
	for range 300 {
		var text strings.Builder
		var got, want []row
		writer := csv.NewWriter(&text)
		for range 1 + random.IntN(20) {
			next := row{int64(strings.Count(text.String(), "\n")) + 1, make([]string, 2+random.IntN(3))}
			for range random.IntN(10) {
				next.fields[random.IntN(len(next.fields))] += pieces[random.IntN(len(pieces))]
			}
			writer.UseCRLF = random.IntN(2) == 0 && !strings.Contains(strings.Join(next.fields, ""), "\n")
			if err := writer.WriteAll([][]string{next.fields}); err != nil {
				t.Fatal(err)
			}
			want = append(want, next)
		}
		marks := dialect{delimiter: ',', escape: Quotes}
		for c, err := range chunks(new(input), strings.NewReader(text.String()), 1, 1+random.IntN(40), marks.whole) {
			if err != nil {
				t.Fatal(err)
			}
			for s := (splitter{dialect: marks, text: c.text, line: c.line}); s.at < len(s.text); {
				next := row{line: s.line}
				if err := s.split(); err != nil {
					t.Fatalf("%q: %v", text.String(), err)
				}
				for _, field := range s.row {
					next.fields = append(next.fields, string(field.span().In(s.text)))
				}
				got = append(got, next)
			}
		}
		if !reflect.DeepEqual(got, want) {
			t.Fatalf("%q: got %#v", text.String(), got)
		}
	}
}

// Any text gives findings or an error, and no panic.
func FuzzSurvey(f *testing.F) {
	for _, seed := range []string{
		"a,b\n\"x\"\"\",(1,5)\r\n", "T\n\na;b\n31 Jan 24 1:05 PM;1.234,5e3-\n", "a\tb\n\\N\t\\\\\n", `[{"a":"\u00e9","b":{"c":[1]}},{"b":1e400}]`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		l := &loader{Request: Request{Progress: new(Progress)}}
		l.Means.Threads = 1
		in, err := openInput(t.Context(), "-", strings.NewReader(text))
		if err != nil {
			t.Fatal(err)
		}
		defer in.close()
		s, err := l.identify(t.Context(), in, nil)
		if l.sources = []source{s}; err == nil {
			_, err = l.define(t.Context())
		}
		if err != nil && strings.HasPrefix(err.Error(), "internal error") {
			t.Error(err)
		}
	})
}
