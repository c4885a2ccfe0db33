package mysql_test

import (
	"database/sql"
	"flag"
	"math/rand/v2"
	"testing"

	tarn "github.com/tarnlake/tarn/sql"
	"github.com/tarnlake/tarn/sql/mysql"
	"github.com/tarnlake/tarn/sql/serving/servingtest"
)

var lake = flag.String("lake", "", "a warehouse from bench, with the table mor.lineitem")

func lineitem(b *testing.B) *sql.DB {
	if *lake == "" {
		b.Skip("it needs -lake")
	}
	config := servingtest.ConfigOf(must(tarn.Open(b.Context(), *lake, nil)).WithCache(2 << 30))
	return open(b, reader, servingtest.Start(b, mysql.New(config)), "mor")
}

func drain(rows *sql.Rows, err error) {
	for must(0, err); rows.Next(); {
	}
	must(0, rows.Err())
}

func BenchmarkKeyLookup(b *testing.B) {
	lookup := must(lineitem(b).PrepareContext(b.Context(), "SELECT * FROM lineitem WHERE l_orderkey = ? AND l_linenumber = 1"))
	for b.Loop() {
		drain(lookup.QueryContext(b.Context(), 32*rand.IntN(150_000)+1))
	}
}

func BenchmarkMillionRows(b *testing.B) {
	db := lineitem(b)
	for b.Loop() {
		drain(db.QueryContext(b.Context(), "SELECT * FROM lineitem LIMIT 1000000"))
	}
}
