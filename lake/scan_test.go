package lake_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/tarnlake/tarn/lake"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func open(t *testing.T, database, name string) *lake.Table {
	return must(must(lake.Open(t.Context(), "../testdata/warehouse", nil)).Table(t.Context(), database, name))
}

// rows returns a scan's rows as text, sorted.
func rows(t *testing.T, table *lake.Table, options lake.ScanOptions) (rows [][]string) {
	t.Helper()
	reader := must(table.Scan(t.Context(), options))
	defer reader.Release()
	for reader.Next() {
		batch := reader.RecordBatch()
		if options.BatchSize > 0 && batch.NumRows() > int64(options.BatchSize) {
			t.Errorf("a batch has %d rows", batch.NumRows())
		}
		for i := range int(batch.NumRows()) {
			var row []string
			for _, column := range batch.Columns() {
				row = append(row, column.ValueStr(i))
			}
			rows = append(rows, row)
		}
	}
	if err := reader.Err(); err != nil {
		t.Fatal(err)
	}
	slices.SortFunc(rows, slices.Compare)
	return rows
}

func TestEachModeGivesJavasCount(t *testing.T) {
	for name, want := range map[string]int{"events": 1750, "customers": 300, "order_items": 2557, "orders": 1170, "orders$ro": 1000} {
		for _, options := range []lake.ScanOptions{{}, {Columns: []string{}, Threads: 3, BatchSize: 7}} {
			if got := len(rows(t, open(t, "shop", name), options)); got != want {
				t.Errorf("%s with %+v: got %d rows, want %d", name, options, got, want)
			}
		}
	}
}

func TestGoValuesFindTheirRows(t *testing.T) {
	beforeEpoch := time.Unix(0, -1e6).UTC()
	east := time.FixedZone("", 8*3600)
	for _, c := range []struct {
		column string
		value  any
		id     string
	}{
		{"i8", -128, "0"},
		{"i64", uint64(1<<63 - 1), "1"},
		{"d9", "-0.01", "3"},
		{"d38", "9999999999999999999999999999.9999999999", "1"},
		{"flag", true, "1"},
		{"f32", 0.0, "3"},
		{"s", "8 bytes.", "3"},
		{"bin", []byte{0x80, 0x80, 0x80, 0x80}, "2"},
		{"d", time.Date(1969, 12, 31, 0, 0, 0, 0, east), "3"},
		{"t3", 12 * time.Hour, "2"},
		{"ts3", time.Date(1969, 12, 31, 23, 59, 59, 999e6, east), "3"},
		{"ts9", time.Date(9999, 12, 31, 23, 59, 59, 999999999, time.UTC), "1"},
		{"ltz3", beforeEpoch.In(east), "3"},
	} {
		got := rows(t, open(t, "cases", "scalars"), lake.ScanOptions{Columns: []string{"id"}, Where: lake.Equal(c.column, c.value)})
		if ids := slices.Concat(got...); !slices.Contains(ids, c.id) || len(ids) > 6 {
			t.Errorf("%s = %v: got the rows %q, want %s among few", c.column, c.value, ids, c.id)
		}
	}
}

func TestBadScansAreRefused(t *testing.T) {
	for message, options := range map[string]lake.ScanOptions{
		`did you mean "total"?`:       {Columns: []string{"totl"}},
		`did you mean "status"?`:      {Where: lake.IsNull("statsu")},
		"listed twice":                {Columns: []string{"total", "total"}},
		"cannot hold the float64 0.1": {Where: lake.Less("total", 0.1)},
		"cannot hold the int64":       {Where: lake.Less("customer_id", int64(1)<<40)},
		"cannot hold the int 1":       {Where: lake.Equal("status", 1)},
		"cannot hold the time.Time":   {Where: lake.Equal("shipped_on", time.Unix(1, 0).UTC())},
		"has no prefixes":             {Where: lake.HasPrefix("total", "1")},
		"threads":                     {Threads: -1},
		"a batch takes":               {BatchSize: 1 << 20},
	} {
		if _, err := open(t, "shop", "orders").Scan(t.Context(), options); err == nil || !strings.Contains(err.Error(), message) {
			t.Errorf("got %v, want %q", err, message)
		}
	}
}

// model gives SQL's three truth values as -1 (false), 0 (unknown) and 1 (true).
type model func(row []string) int

// randomPredicate tests the nullable strings that are columns 2 and 5 of customers.
func randomPredicate(random *rand.Rand, all [][]string, depth int) (lake.Predicate, model) {
	if depth > 0 {
		p, a := randomPredicate(random, all, depth-1)
		q, b := randomPredicate(random, all, random.IntN(depth))
		switch random.IntN(3) {
		case 0:
			return lake.And(p, q), func(row []string) int { return min(a(row), b(row)) }
		case 1:
			return lake.Or(p, q), func(row []string) int { return max(a(row), b(row)) }
		default:
			return lake.Not(p), func(row []string) int { return -a(row) }
		}
	}
	position := 2 + 3*random.IntN(2)
	column, value := map[int]string{2: "email", 5: "tier"}[position], all[random.IntN(len(all))][position]
	prefix := value[:random.IntN(len(value))]
	truth := map[bool]int{false: -1, true: 1}
	leaves := []struct {
		p      lake.Predicate
		ofNull int
		of     func(cell string) int
	}{
		{lake.NotEqual(column, value), 0, func(cell string) int { return truth[cell != value] }},
		{lake.Less(column, value), 0, func(cell string) int { return truth[cell < value] }},
		{lake.LessOrEqual(column, value), 0, func(cell string) int { return truth[cell <= value] }},
		{lake.Greater(column, value), 0, func(cell string) int { return truth[cell > value] }},
		{lake.Greater(column, nil), 0, func(string) int { return 0 }},
		{lake.In[any](column, value, nil), 0, func(cell string) int { return max(truth[cell == value], 0) }},
		{lake.In[string](column), -1, func(string) int { return -1 }},
		{lake.HasPrefix(column, prefix), 0, func(cell string) int { return truth[strings.HasPrefix(cell, prefix)] }},
		{lake.IsNull(column), 1, func(string) int { return -1 }},
	}
	leaf := leaves[random.IntN(len(leaves))]
	return leaf.p, func(row []string) int {
		if row[position] == array.NullValueStr {
			return leaf.ofNull
		}
		return leaf.of(row[position])
	}
}

func TestRandomPredicatesFollowSQLsLogic(t *testing.T) {
	table := open(t, "shop", "customers")
	all := rows(t, table, lake.ScanOptions{})
	for seed := range uint64(300) {
		where, truth := randomPredicate(rand.New(rand.NewPCG(seed, 0)), all, int(seed%5))
		want := slices.DeleteFunc(slices.Clone(all), func(row []string) bool { return truth(row) < 1 })
		if got := rows(t, table, lake.ScanOptions{Where: where}); fmt.Sprint(got) != fmt.Sprint(want) {
			t.Errorf("seed %d: got %d rows, want %d", seed, len(got), len(want))
		}
	}
}

func TestACancelledScanDoesNotLookComplete(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	reader := must(open(t, "ladder", "mor").Scan(ctx, lake.ScanOptions{BatchSize: 10}))
	defer reader.Release()
	for reader.Next() {
		cancel()
	}
	if !errors.Is(reader.Err(), context.Canceled) {
		t.Errorf("got %v", reader.Err())
	}
}

func TestHiddenRowsAreAnnounced(t *testing.T) {
	var notices []string
	got := rows(t, open(t, "cases", "dv_level0"), lake.ScanOptions{OnNotice: func(notice string) { notices = append(notices, notice) }})
	if len(got) != 9 || len(notices) != 1 {
		t.Errorf("got %d rows and %q, want 9 and a notice", len(got), notices)
	}
}
