package orc_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/tarnlake/tarn/internal/format"
	"github.com/tarnlake/tarn/internal/format/formattest"
	"github.com/tarnlake/tarn/internal/format/orc"
	"github.com/tarnlake/tarn/internal/predicate"
	"github.com/tarnlake/tarn/internal/rowset"
	"github.com/tarnlake/tarn/internal/types"
)

// The values in Java's files are compared with Java's answers in package interop. testdata/recipes/format_cases.py
// says what each table holds.

func open(t testing.TB, source *format.Source, rows int64) (format.File, error) {
	return orc.Open(t.Context(), source, orc.Options{Rows: rows})
}

func TestPagesInAnyOrder(t *testing.T) {
	formattest.CheckSeeking(t, formattest.Samples(t, "orc_*"), open)
}

func TestDamagedFiles(t *testing.T) { formattest.CheckDamage(t, formattest.Samples(t, "orc_*"), open) }

func FuzzFile(f *testing.F) {
	small := slices.DeleteFunc(formattest.Samples(f, "orc_*"), func(s formattest.Sample) bool { return len(s.Data) > 40<<10 })
	formattest.Fuzz(f, small, open)
}

func columnOf(t *testing.T, s formattest.Sample, name string, options orc.Options) format.Column {
	options.Rows = s.Rows
	file := formattest.Must(orc.Open(t.Context(), format.SourceOf(s.Table, s.Data), options))
	field := s.Fields[slices.IndexFunc(s.Fields, func(f types.Field) bool { return f.Name == name })]
	return formattest.Must(file.Column(name, field.Type))
}

func firstColumnOf(t *testing.T, table, name string) format.Column {
	return columnOf(t, formattest.Samples(t, table)[0], name, orc.Options{})
}

var allRows = rowset.Of(0, 2300)

func TestStripesAndGroupsHaveTheirOwnBounds(t *testing.T) {
	var got []string
	visit := func(rows rowset.Range, stats predicate.Stats) {
		got = append(got, fmt.Sprint(rows, stats.Min.Int64(), stats.Max.Int64(), stats.NoNulls))
	}
	_ = firstColumnOf(t, "orc_groups", "id").Pages(t.Context(), rowset.Of(1500, 2300), visit)
	_ = firstColumnOf(t, "orc_stripes", "id").RowGroups(t.Context(), allRows, visit)
	want := []string{
		"{1000 2000} 1000 1999 true", "{2000 2300} 2000 2299 true",
		"{0 1024} 0 1023 true", "{1024 2048} 1024 2047 true", "{2048 2300} 2048 2299 true",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestStatisticsHoldForEveryValue(t *testing.T) {
	bounded := 0
	for _, s := range formattest.Samples(t, "orc_*") {
		for _, field := range s.Fields {
			column := columnOf(t, s, field.Name, orc.Options{LegacyZone: formattest.Must(time.LoadLocation("America/New_York"))})
			values := formattest.Must(formattest.Read(t, column, s.Rows))
			visit := func(rows rowset.Range, stats predicate.Stats) {
				if !stats.Min.IsNull() {
					bounded++
				}
				for _, v := range values[rows.From:rows.To] {
					if v.IsNull() && stats.NoNulls || !v.IsNull() && !field.Type.IsNested() && predicate.OneOf(v).Test(stats) == predicate.None {
						t.Fatalf("%s.%s: %v lies outside %+v", s.Table, field.Name, v, stats)
					}
				}
			}
			_ = column.Pages(t.Context(), rowset.Of(0, s.Rows), visit)
			_ = column.RowGroups(t.Context(), rowset.Of(0, s.Rows), visit)
		}
	}
	if bounded < 400 {
		t.Errorf("only %d stretches have bounds", bounded)
	}
}

func TestBloomFiltersFindTheGroup(t *testing.T) {
	for _, c := range []struct {
		column string
		value  types.Value
		want   rowset.Set
	}{
		{"code", types.BytesValue("c0014"), rowset.Of(0, 1000)},
		{"code", types.BytesValue("c0214"), rowset.Of(1000, 2000)},
		{"code", types.BytesValue("c0215"), nil},
		{"patched", types.IntValue(1<<40 + 97*22), rowset.Of(2000, 2300)},
		{"patched", types.IntValue(1<<40 + 1), nil},
		{"id", types.IntValue(-1), allRows},
	} {
		got, err := firstColumnOf(t, "orc_groups", c.column).ProbeBloom(t.Context(), allRows, predicate.OneOf(c.value))
		if err != nil || !slices.Equal(got, c.want) {
			t.Errorf("%s = %v: got %v, %v, want %v", c.column, c.value, got, err, c.want)
		}
	}
}

func TestBloomFiltersLoseNoValue(t *testing.T) {
	for _, name := range []string{"word", "patched"} {
		column := firstColumnOf(t, "orc_groups", name)
		for row, v := range formattest.Must(formattest.Read(t, column, 2300))[:60] {
			if rows, _ := column.ProbeBloom(t.Context(), rowset.Of(0, 1), predicate.OneOf(v)); !v.IsNull() && len(rows) == 0 {
				t.Errorf("%s: row %d is lost", name, row)
			}
		}
	}
}

func TestPagesShareTheirStripesDictionary(t *testing.T) {
	column := firstColumnOf(t, "orc_groups", "word")
	first, _, _ := column.Reader().Page(t.Context(), 0)
	last, _, _ := column.Reader().Page(t.Context(), 2299)
	if first.Dict == nil || first.Dict != last.Dict || first.Dict.ID == 0 || first.Dict.Len != 15 {
		t.Errorf("the dictionaries are %+v and %+v", first.Dict, last.Dict)
	}
}

func TestAGroupTakesOnlyItsOwnChunks(t *testing.T) {
	size := func(rows rowset.Set) (total int64) {
		for _, r := range formattest.Must(firstColumnOf(t, "orc_chunks", "code").Extents(t.Context(), nil, rows)) {
			total += r.Length
		}
		return total
	}
	if one, all := size(rowset.Of(2100, 2101)), size(allRows); one == 0 || one > all/4 {
		t.Errorf("the last group takes %d of %d bytes", one, all)
	}
}

// Java gives back what was written only in the writer's zone.
func TestLegacyInstantsInTheWritersZone(t *testing.T) {
	matches := 0
	for _, s := range formattest.Samples(t, "orc_legacy") {
		file := formattest.Must(orc.Open(t.Context(), format.SourceOf(s.Table, s.Data), orc.Options{Rows: s.Rows}))
		options := orc.Options{LegacyZone: formattest.Must(file.WriterZone(t.Context()))}
		zoned := formattest.Must(formattest.Read(t, columnOf(t, s, "zoned", options), s.Rows))
		if slices.Equal(zoned, formattest.Must(formattest.Read(t, columnOf(t, s, "wall", options), s.Rows))) {
			matches++
		}
	}
	if matches != 3 {
		t.Errorf("%d of 3 files have the instants that were written", matches)
	}
}
