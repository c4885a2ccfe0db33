package load_test

import (
	"os"
	"testing"

	"github.com/tarnlake/tarn/lake/load"
	"github.com/tarnlake/tarn/sql"
)

func TestResultsLoadBack(t *testing.T) {
	const definition = "(id TINYINT, `=s` STRING, b BYTES, ok BOOLEAN, f FLOAT, g DOUBLE, n DECIMAL(38, 10), day DATE, " +
		"tod TIME(3), at TIMESTAMP(0), fine TIMESTAMP(9), zoned TIMESTAMP_LTZ(6))"
	source := newLake(t, definition)
	source.query(sql.CSV, `INSERT INTO d.t VALUES
		(-128, '', CAST('' AS BYTES), true, 0.1, 1e-320, -1234567890123456789012345678.0123456789, '0001-01-01', '23:59:59.999',
			'9999-12-31 23:59:59', '1969-12-31 23:59:59.999999999', '2024-01-31 08:00:00.000001'),
		(127, NULL, CAST('é' AS BYTES), false, CAST('NaN' AS FLOAT), CAST('-Infinity' AS DOUBLE), 0, NULL, NULL, NULL, NULL, NULL)`)
	source.query(sql.CSV, "INSERT INTO d.t (id, `=s`) VALUES "+`(1, '=1+1'), (2, '''=x'), (3, '-5'), (4, '''-5'), (5, ' a '), (6, '"q"'),
		(7, 'a\tb\r\nc'), (8, '\\N'), (9, 'C:\\new'), (10, '''plain'), (11, '\tx'), (12, ' "'), (13, 'NULL')`)
	for _, format := range []sql.Format{sql.CSV, sql.TSV, sql.JSON, sql.Parquet} {
		t.Run(string(format), func(t *testing.T) {
			l := newLake(t, definition)
			l.mustLoad(inUTC, source.query(format, "SELECT * FROM d.t"))
			l.expectRows(source.rows())

			const texts = "SELECT id, `=s` FROM d.t ORDER BY id"
			fresh := newLake(t, "")
			fresh.mustLoad(inUTC, source.query(format, texts))
			if got, want := fresh.query(sql.JSON, texts), source.query(sql.JSON, texts); got != want {
				t.Errorf("a new table has\n%s\nwant\n%s", got, want)
			}
		})
	}
}

func TestTabsWithQuotesOrBackslashes(t *testing.T) {
	l := newLake(t, "")
	l.mustLoad(inUTC, "id\tpath\n1\tC:\\new\n2\tC:\\Users\n3\t\"a\nb\"\n4\t5\" disk\n")
	l.expectRows(`1|C:\\new` + "\n" + `2|C:\\Users` + "\n" + `3|a\nb` + "\n" + `4|5" disk`)

	l = newLake(t, "")
	l.mustLoad(inUTC, "id\tnote\n1\t\\N\n2\t\"a\nb\"\n")
	l.mustLoad(inUTC, "# Disks\nid\tnote\n3\t\\N\n4\t\"5\"\" disk\"\n")
	l.expectRows(`1|\N` + "\n" + `2|a\nb` + "\n" + `3|\N` + "\n" + `4|5" disk`)

	l = newLake(t, "")
	l.mustLoad(inUTC, "id\tnote\n1\t\\N\n2\t\"a\n3\tb\"\n")
	l.expectRows(`1|\N` + "\n2|\"a\n3|b\"")
}

// testdata/generate.py has the values.
func TestParquetFromAnotherWriter(t *testing.T) {
	file := func(name string) string {
		content, err := os.ReadFile("testdata/" + name + ".parquet")
		if err != nil {
			t.Fatal(err)
		}
		return string(content)
	}
	l := newLake(t, "")
	const columns = "u8 SMALLINT, u16 INT, u32 BIGINT, u64 DECIMAL(20, 0), i8 TINYINT, half FLOAT, ns TIMESTAMP(9), " +
		"tz TIMESTAMP(6) WITH LOCAL TIME ZONE, tod TIME(3), id STRING, dec DECIMAL(38, 9), nothing STRING, fixed BYTES, word STRING"
	if got := columnsOf(l.mustLoad(inUTC, gzipped(file("kinds")))); got != columns {
		t.Errorf("created %s", got)
	}
	l.expectRows(`0|0|0|0|0|-65504|1969-12-31 23:59:59.999999999|1970-01-01 00:00:00.000000|00:00:00.000|` +
		`00000000-0000-0000-0000-000000000000|-0.000000001|\N|0x00ff|b` + "\n" +
		`255|65535|4294967295|18446744073709551615|-128|1.5|2024-01-31 08:00:00.123456789|2024-01-31 08:00:00.123456|08:00:00.120|` +
		`123e4567-e89b-12d3-a456-426614174000|12345678901234567890.123456789|\N|0x6162|a` + "\n" +
		`\N|\N|\N|\N|\N|\N|\N|\N|\N|\N|\N|\N|\N|\N`)

	l = newLake(t, "(ns TIMESTAMP_LTZ(9))")
	l.mustLoad(load.Request{Files: []string{"testdata/int96.parquet"}}, "")
	l.expectRows("1969-12-31 23:59:59.999999999\n2024-01-31 08:00:00.123456789\n\\N")

	some := reading(load.Reading{IgnoreExtra: true})
	l = newLake(t, "(u8 DECIMAL(5, 2), i8 STRING, half DOUBLE)")
	l.mustLoad(some, file("kinds"))
	l.expectRows("0.00|0|-65504\n255.00|-128|1.5\n\\N|\\N|\\N")

	newLake(t, "(u64 BIGINT)").refuses(some, file("kinds"), `row 1, column u64: "18446744073709551615" is out of range`)
	newLake(t, "(ns TIMESTAMP(6))").refuses(some, file("kinds"), "row 1, column ns", "fraction digits")
	newLake(t, "(u8 INT NOT NULL)").refuses(some, file("kinds"), "row 3, column u8")
	newLake(t, "(tod TIME(3))").refuses(some, file("refused"), `row 2, column tod: "08:00:00.120001"`)
	newLake(t, "").refuses(inUTC, file("refused"), "column big", "DECIMAL(50, 0)")
	newLake(t, "").refuses(inUTC, file("kinds")[:2000], "standard input", "damaged")
}
