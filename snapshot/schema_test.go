package snapshot

import (
	"compress/gzip"
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/tarnlake/tarn/internal/types"
)

func TestColumnsMatchJava(t *testing.T) {
	file := must(os.Open("../testdata/answers.jsonl.gz"))
	defer file.Close()
	tables := 0
	for answers := json.NewDecoder(must(gzip.NewReader(file))); answers.More(); {
		var java struct {
			Table, Version string
			Columns        []struct{ Name, Type string }
		}
		if check(t, answers.Decode(&java)); java.Version != "" || strings.Contains(java.Table, "$") {
			continue
		}
		tables++
		schema, _, err := branchAt(t, warehouse+strings.Replace(java.Table, ".", ".db/", 1)).Latest(t.Context())
		check(t, err)
		if !slices.EqualFunc(schema.Fields, java.Columns, func(f types.Field, c struct{ Name, Type string }) bool {
			spelled, _ := cutNotNull(c.Type)
			return f.Name == c.Name && (!f.Type.IsScalar() || f.Type.String() == spelled)
		}) {
			t.Errorf("%s: got %v, want %v", java.Table, schema.Fields, java.Columns)
		}
	}
	if tables < 50 {
		t.Errorf("compared only %d tables", tables)
	}
}

func TestKeys(t *testing.T) {
	for table, want := range map[string][3][]int{
		"ladder.db/cow":            {{0}, {1, 2}, {1}},
		"cases.db/partition_keyed": {{1}, {0}, {0}},
		"cases.db/bucket_unaware":  {},
	} {
		s := must(branchAt(t, warehouse+table).Schema(t.Context(), 0))
		if got := [][]int{s.PartitionFields(), s.TrimmedKey(), s.BucketKey()}; !slices.EqualFunc(got, want[:], slices.Equal) {
			t.Errorf("%s: got %v", table, got)
		}
	}
}

func schemaOf(columnType string) string {
	return `{"version": 3, "fields": [{"id": 0, "name": "c", "type": ` + columnType + `}], "partitionKeys": [], "primaryKeys": [], "options": {}}`
}

func TestSpellingsOfTypes(t *testing.T) {
	integer := types.Of(types.Int)
	for text, want := range map[string]types.Type{
		`"INTEGER NOT NULL"`:          integer,
		`"decimal"`:                   types.DecimalOf(10, 0),
		`"NUMERIC(20,2)"`:             types.DecimalOf(20, 2),
		`"VARCHAR(2147483647)"`:       types.Of(types.Varchar),
		`"CHAR"`:                      {Kind: types.Char, Length: 1},
		`"TIMESTAMP"`:                 types.TimestampOf(6),
		`"TIMESTAMP_LTZ(3)"`:          {Kind: types.TimestampLTZ, Precision: 3},
		`"TIME(3) WITHOUT TIME ZONE"`: {Kind: types.Time, Precision: 3},
		`"VARIANT"`:                   types.Variant(),
		`"DECIMAL(39, 0)"`:            {Kind: types.Opaque, Name: "DECIMAL(39, 0)"},
		`"TIMESTAMP(10)"`:             {Kind: types.Opaque, Name: "TIMESTAMP(10)"},
		`"INT(3"`:                     {Kind: types.Opaque, Name: "INT(3"},
		`{"type": "ARRAY NOT NULL", "element": "INT"}`:        {Kind: types.Array, Fields: []types.Field{{Name: "element", Type: integer}}},
		`{"type": "VECTOR", "element": "FLOAT", "length": 3}`: {Kind: types.Opaque, Name: "VECTOR<FLOAT, 3>"},
	} {
		got := must(parseSchema([]byte(schemaOf(text)), 0)).Fields[0].Type
		if !got.Equal(want) || got.NotNull != strings.Contains(text, "NOT NULL") {
			t.Errorf("%s: got %#v", text, got)
		}
	}
}

func TestOldSchemasKeepTheirDefaults(t *testing.T) {
	for version, want := range map[string][2]string{`"id": 0`: {"1", "orc"}, `"version": 2`: {"", "orc"}, `"version": 3`: {}} {
		s := must(parseSchema([]byte(strings.Replace(schemaOf(`"INT"`), `"version": 3`, version, 1)), 0))
		if got := [2]string{s.Options["bucket"], s.Options["file.format"]}; got != want {
			t.Errorf("%s: got %q", version, got)
		}
	}
}

func TestASchemaSavedByAnEditor(t *testing.T) {
	if _, err := parseSchema([]byte("\uFEFF"+strings.ReplaceAll(schemaOf(`"INT"`), ", ", ",\r\n")+"\r\n"), 0); err != nil {
		t.Error(err)
	}
}

func TestBadSchemas(t *testing.T) {
	good := schemaOf(`"INT"`)
	for want, text := range map[string]string{
		"truncated":                  good[:40],
		"version 4 is not supported": strings.Replace(good, "3", "4", 1),
		"no columns":                 `{"fields": [], "partitionKeys": [], "primaryKeys": [], "options": {}}`,
		`key "k" is not a column`:    strings.Replace(good, `"primaryKeys": []`, `"primaryKeys": ["k"]`, 1),
		"primaryKeys is missing":     strings.Replace(good, "primaryKeys", "primarykeys", 1),
		"wrong JSON type":            schemaOf("5"),
		"the name of another":        schemaOf(`"INT"}, {"id": 1, "name": "c", "type": "INT"`),
		"nested more than":           schemaOf(strings.Repeat(`{"type": "ARRAY", "element": `, 200) + `"INT"` + strings.Repeat("}", 200)),
	} {
		_, err := parseSchema([]byte(text), 0)
		wantError(t, err, want)
	}
}

func TestOptions(t *testing.T) {
	o := Options{"yes": "TRUE", "no": "False", "n": " 12 ", "list": "a, b,,"}
	if !o.Bool("yes", false) || o.Bool("no", true) || !o.Bool("absent", true) || o.Int("n", 0) != 12 || o.Int("absent", -1) != -1 ||
		!slices.Equal(o.List("list"), []string{"a", "b"}) {
		t.Error("an option is misread")
	}
}

func FuzzJSON(f *testing.F) {
	for _, name := range []string{"nested/schema/schema-0", "partition_keyed/schema/schema-0", "dv32/snapshot/snapshot-4"} {
		f.Add(must(os.ReadFile(cases + name)))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		_, _ = parseSnapshot(data)
		if s, err := parseSchema(data, 0); err == nil && slices.Contains(slices.Concat(s.PartitionFields(), s.TrimmedKey(), s.BucketKey()), -1) {
			t.Errorf("a key of %+v is no column", s)
		}
	})
}
