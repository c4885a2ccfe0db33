package load_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/lake/load"
)

const (
	salesTable = "(id BIGINT, name STRING, price DECIMAL(18, 2), day DATE)"
	cleanSales = "id,name,price,day\n1,Zoë,1234.50,2024-01-31\n2,\"a, \"\"b\"\"\",-7.25,2024-03-04\n3,,0.00,\n"
	salesRows  = "1|Zoë|1234.50|2024-01-31\n2|a, \"b\"|-7.25|2024-03-04\n3|\\N|0.00|\\N"
)

func TestFilesAsPeopleSaveThem(t *testing.T) {
	with := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(cleanSales) }
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(cleanSales)
	semicolons := with(", ", ", ", ",", ";")
	for name, text := range map[string]string{
		"clean": cleanSales, "gzip": gzipped(cleanSales), "mark": "\ufeff" + cleanSales, "UTF-16": utf16,
		"CRLF": with("\n", "\r\n"), "CR": with("\n", "\r"), "unterminated": strings.TrimSpace(cleanSales),
		"semicolons": semicolons, "sep": "sep=;\n" + semicolons, "tabs": with(", ", ", ", ",", "\t"), "bars": with(", ", ", ", ",", "|"),
		"padded": with(", ", ", ", ",", ", "), "blank rows": with("\n2", "\n\n  \n,,,\n2") + "\n,,,\n", "empty columns": with("\n", ",,\n"),
		"title": "Sales\n" + cleanSales, "title row": "Sales,,,\n,,,\n" + cleanSales, "comments": "# a, b, c, d, e\n# f\n" + cleanSales,
		"groups": "Item,,Sale,\n" + cleanSales, "details": "Exported,2024-05-01\nBy,Ann\n" + cleanSales,
		"all quoted": `"id","name","price","day"` + "\n" + `"1","Zoë","1234.50","2024-01-31"` + "\n" +
			`"2","a, ""b""","-7.25","2024-03-04"` + "\n" + `"3","","0.00",""`,
		"thousands": with("1234.50", `"1,234.50"`, "-7.25", "(7.25)"), "exponent": with("1234.50", "1.2345E+03", "-7.25", "\u22127.25"),
		"decimal comma": strings.NewReplacer("1234.50", "1.234,50", ".", ",").Replace(semicolons),
		"day first":     with("2024-01-31", "31.01.2024", "2024-03-04", "04.03.2024"),
		"month first":   with("2024-01-31", "1/31/2024", "2024-03-04", "3/4/2024"),
		"month names":   with("2024-01-31", "31-Jan-2024", "2024-03-04", `"March 4th, 2024"`),
		"JSON": `{"id":1,"name":"Zo\u00eb","price":1234.5,"day":"2024-01-31"}` + "\r\n\n" +
			`{"day":"2024-03-04","price":-7.25,"name":"a, \"b\"","id":2}` + "\n" + `{"id":3,"name":null,"price":0}`,
		"JSON array": "[\n {\n  \"id\": 1, \"name\": \"Zoë\",\n  \"price\": 1234.5, \"day\": \"2024-01-31\"\n },\n" +
			`{"id":2,"name":"a, \"b\"","price":-7.25,"day":"2024-03-04"},{"id":3,"price":0}]`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			fresh, existing := newLake(t, ""), newLake(t, salesTable)
			if got := "(" + columnsOf(fresh.mustLoad(inUTC, text)) + ")"; got != salesTable {
				t.Errorf("created %s", got)
			}
			existing.mustLoad(inUTC, text)
			fresh.expectRows(salesRows)
			existing.expectRows(salesRows)
		})
	}
}

func TestExtraColumnIsNamed(t *testing.T) {
	l := newLake(t, "(id INT, name STRING)")
	if notices := l.mustLoad(inUTC, "id,remark,name\n1,x,a").Notices; len(notices) != 1 || !strings.Contains(notices[0], `"remark"`) {
		t.Errorf("got the notices %q", notices)
	}
	l.refuses(inUTC, "id,name,\n2,Smith, Ann", "column3")
	l.expectRows("1|a")
}

func TestHeadersOfText(t *testing.T) {
	for text, want := range map[string]string{
		"Report\nname,city\nAnn,Oslo":      "name STRING, city STRING",
		"Report,\nname,city\nAnn,Oslo":     "name STRING, city STRING",
		"Our report\nname;city\nAnn;Oslo":  "name STRING, city STRING",
		"tags\na|b\nc|d":                   "tags STRING",
		",a,b\nx,none,y\nz,1,w":            "column1 STRING, a STRING, b STRING",
		"#,name\nfirst,Ann\nsecond,Oslo\n": "# STRING, name STRING",
	} {
		if got := columnsOf(newLake(t, "").mustLoad(inUTC, text)); got != want {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}

func TestFlagsSayHowToRead(t *testing.T) {
	const want = "1|é|1234.00|2025-04-03"
	for text, r := range map[string]load.Reading{
		" DAY ,Price,NAME,Id\n2025-04-03,1234,é,1":              {},
		"id,name,price,day\n1,é,\"1,234\",03/04/2025":           {DateOrder: load.DMY, DecimalMark: '.'},
		"id;name;price;day\n1;é;1.234;4/3/25":                   {DateOrder: load.MDY, DecimalMark: ','},
		"id,name,price,day\n1,\xe9,$1234,20250403":              {Encoding: charmap.Windows1252},
		"1~ é ~1234~2025/4/3 00:00":                             {NoHeader: true, Delimiter: '~', Trim: true},
		"a\nb\n1234,x,é,1,2025-04-03":                           {NoHeader: true, Skip: new(2), IgnoreExtra: true, Columns: strings.Split("price,x,name,id,day", ",")},
		"id,name,price,day,more\n1.0,é,1 234.00,3 April 2025,x": {IgnoreExtra: true},
	} {
		l := newLake(t, salesTable)
		l.mustLoad(reading(r), text)
		l.expectRows(want)
	}
	l := newLake(t, "")
	l.mustLoad(reading(load.Reading{Nulls: []string{"NA"}, KeepBlankRows: true, Raw: true}), "a,b\nNA,\"NA\"\n,\n1,'=x\n")
	l.expectRows("1|''=x\n\\N|NA\n\\N|\\N")
}

func TestTypesLoseNothing(t *testing.T) {
	for _, c := range []struct{ values, kind, rows string }{
		{"1 -9223372036854775808", "BIGINT", "-9223372036854775808 1"},
		{"1 9223372036854775808", "STRING", ""},
		{"007 12", "STRING", ""},
		{"+4930123 12", "STRING", ""},
		{"12E3 45", "STRING", ""},
		{"10.200.100.150 10.200.100.151", "STRING", ""},
		{"$5 €5", "STRING", ""},
		{"1.2.10 1.3.11", "STRING", ""},
		{"1.5 1,5", "STRING", "1,5 1.5"},
		{"0.1 12.25", "DECIMAL(18, 2)", "0.10 12.25"},
		{"0.5 12345678901234567890.1", "DECIMAL(38, 1)", ""},
		{"0.12345678901234567891 1", "DECIMAL(38, 20)", "0.12345678901234567891 1.00000000000000000000"},
		{"0.30000000000000004 1.5", "DOUBLE", ""},
		{"1.5 NaN", "DOUBLE", ""},
		{"1.5e300 1.00000000000000000001", "STRING", "1.00000000000000000001 1.5e300"},
		{"9007199254740993 NaN", "STRING", ""},
		{"1,234 1,234,567", "BIGINT", "1234 1234567"},
		{"FALSE True", "BOOLEAN", "false true"},
		{"2024-01-31 2024-02-30", "STRING", ""},
		{"01/31/2024 31/01/2024", "STRING", ""},
		{"03/03/2024 04/04/2024", "DATE", "2024-03-03 2024-04-04"},
		{"2024-01-31 2024-02-01T08:00:00.1234", "TIMESTAMP(6)", "2024-01-31_00:00:00.000000 2024-02-01_08:00:00.123400"},
		{"1/31/2024_12:05_AM 2/1/2024_1:05:09_pm", "TIMESTAMP(0)", "2024-01-31_00:05:00 2024-02-01_13:05:09"},
		{"2024-01-31T08:00:00+02:00 2024-02-01T08:00:00Z", "TIMESTAMP(0) WITH LOCAL TIME ZONE", "2024-01-31_06:00:00 2024-02-01_08:00:00"},
		{"2024-01-31T08:00:00 2024-02-01T08:00:00Z", "STRING", ""},
		{"08:00:00.12 09:00:00", "TIME(3)", "08:00:00.120 09:00:00.000"},
		{"1:30 2:15", "STRING", ""},
	} {
		t.Run(c.values, func(t *testing.T) {
			t.Parallel()
			lines := strings.NewReplacer(" ", "\n", "_", " ")
			l := newLake(t, "")
			if got := columnsOf(l.mustLoad(reading(load.Reading{Delimiter: '|'}), "v\n"+lines.Replace(c.values))); got != "v "+c.kind {
				t.Errorf("got %s, want %s", got, c.kind)
			}
			if c.rows == "" {
				c.rows = c.values
			}
			l.expectRows(lines.Replace(c.rows))
		})
	}
}

func TestBadRowsAreNamed(t *testing.T) {
	l := newLake(t, "(id INT NOT NULL, name VARCHAR(3), price DECIMAL(6, 2), day DATE, at TIMESTAMP(0))")
	l.mustLoad(inUTC, "id\n1")
	for text, words := range map[string][]string{
		"id,name\n1,\"a\r\nb\"\n\nx,c":              {`standard input, line 5, column id: "x" is not a number`},
		"id,price\n1,1\n2,y\nx,1":                   {"line 3, column price"},
		"id\n2147483648":                            {"line 2, column id", "out of range for INT"},
		"id,price\n1,0.001":                         {`"0.001" has more decimal places`},
		"id,price\n1,10000":                         {"out of range for DECIMAL(6, 2)"},
		"id,price\n1,n/a":                           {"--null"},
		"id,name\n1,a\n,b":                          {"line 3, column id", "NULL"},
		"id,name\n1,abcd":                           {"line 2, column name", "abcd"},
		"id,name\n1,\xe9":                           {`line 2, column name: "\xe9" is not UTF-8`, "--encoding"},
		"i\x00d\x00\n\x001\x00":                     {"--encoding utf-16le"},
		"id,day\n1,2025-02-29":                      {"not a date that the calendar has"},
		"id,day\n1,2025-02-01 08:00":                {"has a time of day"},
		"id,day\n1,03/04/2025":                      {`line 2, column day: "03/04/2025"`, "--date-order"},
		"id,day\n1,13/04/2025\n2,03/04/25":          {"line 3", "--date-order"},
		"id,day\n1,13/4/2025\n2,4/13/2025":          {"line 3", "order dmy"},
		"id,at\n1,2025-02-01 08:00:00.5":            {"fraction digits"},
		"id,at\n1,2025-02-01T08:00:00Z":             {"--time-zone"},
		"id,price\n1,\"1,234\"":                     {`line 2, column price: "1,234"`, "--decimal"},
		"id;price\n1;1.230":                         {"--decimal"},
		"id\tprice\n1\t1.5\n2\t2.5\n3\t1,5":         {"line 4", "decimal mark"},
		"id,name\n1,a\n2":                           {"line 3", "1 of 2 fields"},
		"id,name\n1,a,b":                            {`line 2, column 3: "b"`},
		"id,name\n1,\"a\n2,b":                       {"line 2, column name", "never ends"},
		"id,name\n1,\"a\"b":                         {"closing quotation mark"},
		"id,named\n1,a":                             {`no column "named"`, `"name"`},
		"id,ID\n1,2":                                {"both"},
		"name\na":                                   {"lacks the column id"},
		"1,a":                                       {"--no-header"},
		" \n":                                       {"is empty"},
		"PK\x03\x04":                                {"spreadsheet"},
		gzipped("id\n1\n2\n")[:20]:                  {"cut short"},
		`{"id":1}` + "\n" + `{"id":"x"}`:            {`line 2, column id: "x"`},
		`{"id":1}` + "\n" + `{"name":"a"}`:          {"line 2, column id"},
		`{"id":1}` + "\n" + `{"id":2,"other":1}`:    {"line 2", `no column "other"`},
		`{"id":1}` + "\n" + `{"id":2,"name":"a`:     {"line 2, column name"},
		`{"id":1,"id":2}`:                           {"twice"},
		`[{"id":1},{"id":2}`:                        {"cut short"},
		`{"id":1,"name":"\t` + "\xe9" + `"}`:        {"not UTF-8"},
		"id\n" + strings.Repeat("1", 17<<20):        {"line 2", "limit of 16 MiB"},
		"id" + strings.Repeat(",name", 5000) + "\n": {"limit of 4096 columns"},
	} {
		l.refuses(load.Request{}, text, words...)
	}
	l.expectRows(`1|\N|\N|\N|\N`)
}

func TestFailedLoadCreatesNothing(t *testing.T) {
	l := newLake(t, "")
	keyed := load.Request{Definition: load.Definition{Key: []string{"ID"}}}
	typed := load.Request{Definition: load.Definition{Types: map[string]types.Type{"v": types.Of(types.Date)}}}
	l.refuses(keyed, "id,v\n1,a\n,b", "line 3, column id")
	l.refuses(keyed, "key,v\n1,a", `--key: there is no column "ID"`)
	l.refuses(typed, "id,v\n1,soon", `line 2, column v: "soon"`)
	l.refuses(inUTC, "id,v\n1,03/04/2025", "--date-order")
	l.refuses(inUTC, "id,v\n1,1/31/25", "--date-order")
	l.refuses(inUTC, "id,v\n1,\"1,234\"", "--decimal")
	l.refuses(inUTC, "1,a\n2,b", "--no-header")
	l.refuses(inUTC, "id,id\n1,2", "two columns")
	l.refuses(inUTC, "id,v\n1,5\n2,6\nTotal,11", "line 4", "totals")
	l.refuses(load.Request{Files: []string{l.file("good.csv", "id\n1"), "missing.csv"}}, "", "missing.csv")
	newYork, _ := time.LoadLocation("America/New_York")
	newLake(t, "(at TIMESTAMP_LTZ(0))").refuses(reading(load.Reading{Zone: newYork}), "at\n2024-11-03 01:30:00", "twice")
}

func TestLaterRowsWinAcrossChunksAndFiles(t *testing.T) {
	const rows, keys = 60_000, 7
	var text strings.Builder
	text.WriteString("id,n,note\r\n")
	for n := range rows {
		fmt.Fprintf(&text, "%d,%d,\"a line\r\nand \"\"%d\"\", a second one, of some length\"\r\n", n%keys, n, n)
	}
	l := newLake(t, "")
	request := load.Request{Files: []string{"-", l.file("last.jsonl", `{"N":0.5,"ID":0}`)}, Definition: load.Definition{Key: []string{"id"}}}
	result := l.mustLoad(request, text.String())
	if result.Rows != rows+1 || columnsOf(result) != "id BIGINT, n DECIMAL(18, 1), note STRING" {
		t.Errorf("loaded %d rows into %s", result.Rows, columnsOf(result))
	}
	want := []string{`0|0.5|\N`}
	for key := 1; key < keys; key++ {
		n := rows - 1 - (rows-1-key)%keys
		want = append(want, fmt.Sprintf(`%d|%d.0|a line\r\nand "%d", a second one, of some length`, key, n, n))
	}
	l.expectRows(strings.Join(want, "\n"))
	l.refuses(inUTC, text.String()+"x,1,\r\n"+text.String(), fmt.Sprintf("line %d, column id", 2*rows+2))
	l.refuses(load.Request{Definition: load.Definition{Key: []string{"n"}}}, "id\n1", "primary key (id)")

	request.Files, request.Overwrite = nil, true
	l.mustLoad(request, "id\n9")
	l.expectRows(`9|\N|\N`)
}
