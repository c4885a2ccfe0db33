package output

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
)

func TestEachTypeAsText(t *testing.T) {
	for _, s := range samples() {
		columns, batch := []types.Field{{Name: "v", Type: s.typ}}, batchOf(vector.FromValues(s.typ, s.value, types.Value{}))
		for format, want := range map[Format]string{
			CSV:  "v\n" + s.text + "\n\n",
			TSV:  "v\n" + s.text + "\n\\N\n",
			JSON: `{"v":` + s.json + "}\n" + `{"v":null}` + "\n",
		} {
			if got, _ := write(t, Options{Format: format}, columns, batch); got != want {
				t.Errorf("%s as %s: got %q, want %q", s.typ, format, got, want)
			}
		}
		if got, _ := write(t, Options{Format: Table}, columns, batch); !strings.Contains(got, " "+s.text+" ") {
			t.Errorf("%s as a table: got %q, want %q in it", s.typ, got, s.text)
		}
	}
}

func TestTableAlignsWideCharactersAndNumbers(t *testing.T) {
	number := types.Of(types.Int)
	got, _ := write(t, Options{Format: Table}, append(textColumns("name"), types.Field{Name: "count", Type: number}),
		batchOf(texts("湖泊湖", "a\nb"), vector.FromValues(number, types.IntValue(7), types.Value{})))
	want := `+--------+-------+
| name   | count |
+--------+-------+
| 湖泊湖 |     7 |
| a\nb   |  NULL |
+--------+-------+
`
	if got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestNoRows(t *testing.T) {
	for format, want := range map[Format]string{
		CSV: "a,a\n", TSV: "a\ta\n", JSON: "", Table: "+---+---+\n| a | a |\n+---+---+\n+---+---+\n",
	} {
		if got, _ := write(t, Options{Format: format}, textColumns("a", "a")); got != want {
			t.Errorf("%s: got %q, want %q", format, got, want)
		}
	}
}

func TestRepeatedNamesLoseNoValueInJSON(t *testing.T) {
	got, _ := write(t, Options{Format: JSON}, textColumns("a", "a", "a_1"), batchOf(texts("x"), texts("y"), texts("z")))
	if want := `{"a":"x","a_2":"y","a_1":"z"}` + "\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestControlCharactersNeverReachATerminal(t *testing.T) {
	for _, control := range []string{"\x1b", "\r", "\x00", "\x07", "\x7f", "\u009b", "\x9b", "\u202e", "\u2028"} {
		for _, format := range []Format{Table, CSV, TSV, JSON} {
			text := "a" + control + "b"
			got, _ := write(t, Options{Format: format, Terminal: format == CSV || format == TSV}, textColumns(text), batchOf(texts(text)))
			if strings.Contains(got, control) || !strings.Contains(got, `a\`) {
				t.Errorf("%q as %s: got %q", control, format, got)
			}
		}
	}
}

func TestFormulasStayText(t *testing.T) {
	batch := batchOf(texts("=1+1", "+a", "-1-1", "@x", "'=1", "-1.5", "a=b", ""))
	got, notices := write(t, Options{Format: CSV}, textColumns("v"), batch)
	if want := "v\n'=1+1\n'+a\n'-1-1\n'@x\n''=1\n-1.5\na=b\n\"\"\n"; got != want || len(notices) != 1 {
		t.Errorf("got %q and %q, want %q and a notice", got, notices, want)
	}
	got, notices = write(t, Options{Format: CSV, Raw: true}, textColumns("v"), batch)
	if want := "v\n=1+1\n+a\n-1-1\n@x\n'=1\n-1.5\na=b\n\"\"\n"; got != want || notices != nil {
		t.Errorf("raw: got %q and %q, want %q", got, notices, want)
	}
	var unused vector.Vector
	unused.Refer(texts("=1", "b"), []int32{1, 1, 1})
	if _, notices := write(t, Options{Format: CSV}, textColumns("v"), batchOf(&unused)); notices != nil {
		t.Errorf("an unused dictionary entry gave %q", notices)
	}
}

// randomRows is batches of a text, a date and a decimal in every shape, and their cells by the standard library.
func randomRows(random *rand.Rand) (batches []*vector.Batch, rows [][]string) {
	const entries = 50
	pieces := []string{"a", "0123456789", `"`, ",", "\n", "\t", `\`, "\x1b", "湖", "N", " "}
	words, dates, cents := make([]string, entries), make([]types.Value, entries), make([]types.Value, entries)
	for i := range words {
		for range random.IntN(20) {
			words[i] += pieces[random.IntN(len(pieces))]
		}
		dates[i], cents[i] = types.IntValue(random.Int64N(3_600_000)-700_000), types.IntValue(random.Int64()>>(4+random.IntN(60)))
	}
	dictionaries := []*vector.Vector{
		texts(words...).Freeze(), vector.FromValues(types.Of(types.Date), dates...).Freeze(), vector.FromValues(types.DecimalOf(18, 2), cents...),
	}
	for range 30 {
		codes := make([]int32, 1+random.IntN(400)>>random.IntN(6))
		for i := range codes {
			code := random.IntN(entries)
			codes[i] = int32(code)
			rows = append(rows, []string{
				words[code], time.Unix(dates[code].Int64()*86400, 0).UTC().Format(time.DateOnly),
				fmt.Sprintf("%d.%02d", cents[code].Int64()/100, cents[code].Int64()%100),
			})
		}
		columns := vector.NewVectors(len(dictionaries))
		for i, dictionary := range dictionaries {
			if columns[i].Refer(dictionary, codes); random.IntN(2) == 0 {
				columns[i] = columns[i].Flat(new(vector.Vector))
			}
		}
		batches = append(batches, batchOf(columns...))
	}
	return batches, rows
}

func readText(t *testing.T, format Format, text string) (rows [][]string) {
	t.Helper()
	if format == CSV {
		rows, err := csv.NewReader(strings.NewReader(text)).ReadAll()
		if err != nil {
			t.Fatal(err)
		}
		return rows[1:]
	}
	unescape := strings.NewReplacer(`\\`, `\`, `\t`, "\t", `\n`, "\n")
	for line := range strings.Lines(text) {
		cells := strings.Split(strings.TrimSuffix(line, "\n"), "\t")
		cells[0] = unescape.Replace(cells[0])
		if format == JSON {
			var object struct{ A, B, C string }
			if err := json.Unmarshal([]byte(line), &object); err != nil {
				t.Fatal(err)
			}
			cells = []string{object.A, object.B, object.C}
		}
		rows = append(rows, cells)
	}
	return rows[vector.Bit(format == TSV):]
}

func TestRandomRowsFromSeveralWorkersReadBack(t *testing.T) {
	const workers = 3
	columns := append(textColumns("a"), types.Field{Name: "b", Type: types.Of(types.Date)}, types.Field{Name: "c", Type: types.DecimalOf(18, 2)})
	for seed := range uint64(10) {
		batches, once := randomRows(rand.New(rand.NewPCG(seed, 0)))
		want := slices.SortedFunc(slices.Values(slices.Repeat(once, workers)), slices.Compare)
		for _, format := range []Format{CSV, TSV, JSON} {
			w, out := start(t, Options{Format: format, Workers: workers, Raw: true}, columns)
			var group sync.WaitGroup
			for worker := range workers {
				group.Go(func() {
					for _, batch := range batches {
						if err := w.Write(worker, batch); err != nil {
							t.Error(err)
						}
					}
				})
			}
			group.Wait()
			if _, err := w.Finish(); err != nil {
				t.Fatal(err)
			}
			got := slices.SortedFunc(slices.Values(readText(t, format, out.String())), slices.Compare)
			if !slices.EqualFunc(got, want, slices.Equal) {
				t.Errorf("seed %d, %s: the rows differ", seed, format)
			}
		}
	}
}

func TestLongResultsStream(t *testing.T) {
	values := make([]string, 4096)
	for i := range values {
		values[i] = fmt.Sprintf("%0100d", i)
	}
	batch := batchOf(texts(values...))
	for _, format := range []Format{Table, CSV, TSV, JSON, Arrow, Parquet} {
		w, out := start(t, Options{Format: format}, textColumns("v"))
		for written := 0; out.Len() == 0; written += batch.Len {
			if err := w.Write(0, batch); err != nil || written > 1<<20 {
				t.Fatalf("%s: nothing came out after %d rows; error: %v", format, written, err)
			}
		}
	}
}
