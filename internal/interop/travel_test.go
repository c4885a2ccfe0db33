package interop

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tarnlake/tarn/internal/storage/s3test"
	"github.com/tarnlake/tarn/sql"
)

const travelWarehouse = testdata + "/travel"

// travel is what Java read from a table or a system table under some options, or why it would not.
type travel struct {
	view
	Options map[string]string
	Error   string
}

var recordedTravels = sync.OnceValue(func() []travel {
	packed := must(os.ReadFile(travelWarehouse + "/answers.jsonl.gz"))
	return must(decodeAll[travel](must(io.ReadAll(must(gzip.NewReader(bytes.NewReader(packed)))))))
})

func (v travel) from() string {
	var pairs []string
	for _, key := range slices.Sorted(maps.Keys(v.Options)) {
		pairs = append(pairs, fmt.Sprintf("'%s' = '%s'", key, v.Options[key]))
	}
	if pairs == nil {
		return v.Table
	}
	return v.Table + " /*+ OPTIONS(" + strings.Join(pairs, ", ") + ") */"
}

// mayDiffer reports whether Tarn answers where Java fails: a fallback branch need not have the same past.
func (v travel) mayDiffer(fallsBack map[string]bool) bool {
	name, _, _ := strings.Cut(v.Table, "$")
	return fallsBack[name] && v.Options["scan.timestamp-millis"] != ""
}

// rangeNames takes the names out of a row, since Java's rows are printed without them.
var rangeNames = strings.NewReplacer("[f0 ", "[", " f1 ", " ", " f2 ", " ", " _CARDINALITY ", " ")

// comparable removes what depends on where and when the table was copied.
func (v travel) comparable(got table, location string) table {
	name, _, _ := strings.Cut(v.Table, "$")
	folder := location + "/" + strings.Replace(name, ".", ".db/", 1)
	result := table{Columns: slices.Clone(got.Columns), Rows: []row{}}
	for i := range result.Columns {
		result.Columns[i].Type = strings.NewReplacer("`", "", " NOT NULL", "").Replace(got.Columns[i].Type)
	}
	for _, values := range got.Rows {
		values = slices.Clone(values)
		for i, column := range got.Columns {
			if text, ok := values[i].(string); ok {
				values[i] = strings.Replace(text, folder, "TABLE", 1)
			}
			if column.Name == "dv_ranges" {
				values[i] = rangeNames.Replace(fmt.Sprint(values[i]))
			}
			if strings.HasSuffix(v.Table, "$branches") && column.Name == "create_time" {
				values[i] = values[i] != nil
			}
		}
		result.Rows = append(result.Rows, values)
	}
	return result
}

func checkTravels(t *testing.T, location string, options map[string]string, travels []travel, variants ...variant) {
	w, fallsBack := open(t, location, options), map[string]bool{}
	for _, v := range travels {
		if name, ok := strings.CutSuffix(v.Table, "$branch_other"); ok {
			fallsBack[name] = true
		}
	}
	for _, variant := range variants {
		t.Run(variant.name, func(t *testing.T) {
			t.Parallel()
			session := variant.session(t, w)
			for _, v := range travels {
				switch got, err := query(t.Context(), session, "SELECT * FROM "+v.from()); {
				case v.Error != "" && err == nil && !v.mayDiffer(fallsBack):
					t.Errorf("%s: %d rows, but Java says %s", v.from(), len(got.Rows), v.Error)
				case v.Error != "":
				case err != nil:
					t.Errorf("%s: %v", v.from(), err)
				default:
					want := view{table: v.comparable(v.table, location)}
					if fault := want.difference(v.comparable(got, location)); fault != "" {
						t.Errorf("%s: %s", v.from(), fault)
					}
				}
			}
		})
	}
}

// probeTravels filters, sums up and sorts every so many of the views whose columns are scalar.
func probeTravels(t *testing.T, w *sql.Warehouse, travels []travel, every int) {
	isOdd := func(c sql.Column) bool { return strings.Contains(c.Type, "<") || strings.HasSuffix(c.Name, "path") }
	for i, v := range travels {
		if i%every == 0 && len(v.Rows) > 1 && !slices.ContainsFunc(v.Columns, isOdd) && !strings.HasSuffix(v.Table, "$branches") {
			probe(t, w, view{table: v.table, Table: v.from()}, 2)
		}
	}
}

func TestTravelsAndSystemTablesHaveJavasRows(t *testing.T) {
	t.Parallel()
	checkTravels(t, must(filepath.Abs(travelWarehouse)), nil, recordedTravels(), scanVariants[:4]...)
}

func TestTravelsAndSystemTablesHaveJavasRowsOnS3(t *testing.T) {
	t.Parallel()
	server := s3test.Serve(t, travelWarehouse)
	some := slices.DeleteFunc(slices.Clone(recordedTravels()), func(v travel) bool {
		return !strings.HasPrefix(v.Table, "past.logged$binlog") && (!strings.HasPrefix(v.Table, "past.merged") || len(v.Options) > 1)
	})
	checkTravels(t, server.URL, server.Options, some, defaults)
}

func TestTravelsAndSystemTablesCanBeFiltered(t *testing.T) {
	t.Parallel()
	probeTravels(t, open(t, travelWarehouse, nil), recordedTravels(), 7)
}
