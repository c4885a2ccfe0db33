//go:build external

package interop

import (
	"encoding/json"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tarnlake/tarn/internal/storage"
	"github.com/tarnlake/tarn/snapshot"
	"github.com/tarnlake/tarn/sql"
)

// turn is a line of testdata/turns.py.
type turn struct {
	Do, Table, SQL, Column     string
	Tarn, Full, Keyed, Replays bool
	Kept                       []string // The columns that a deletion's record has.
	Rows                       json.RawMessage

	step json.RawMessage
}

// generate runs a script of testdata for some seeds, and returns each table's turns.
func generate(t *testing.T, script string, count int) (names []string, turns map[string][]turn) {
	turns = map[string][]turn{}
	for _, line := range must(decodeAll[json.RawMessage](output(t, "python3", testdata+"/"+script, fmt.Sprint(*firstSeed), fmt.Sprint(count)))) {
		next := turn{step: line}
		check(t, json.Unmarshal(line, &next))
		if turns[next.Table] = append(turns[next.Table], next); next.Do == "create" {
			names = append(names, next.Table)
		}
	}
	return names, turns
}

func folderOf(dir, name string) string {
	return filepath.Join(dir, strings.Replace(name, ".", ".db/", 1))
}

func branchOf(t *testing.T, dir, name string) *snapshot.Branch {
	return snapshot.Main(must(storage.Open(t.Context(), folderOf(dir, name), nil)))
}

// latestID is 0 for a table without snapshots.
func latestID(t *testing.T, dir, name string) int64 {
	if _, latest, err := branchOf(t, dir, name).Latest(t.Context()); err == nil && latest != nil {
		return latest.ID
	}
	return 0
}

func execute(t *testing.T, session *sql.Session, script string) table {
	t.Helper()
	got, err := query(t.Context(), session, script)
	if err != nil {
		t.Fatalf("%.1500s: %v", script, err)
	}
	return got
}

// Java alone takes every turn on a twin of each table, in another warehouse.
func TestExternalJavaAndTarnTakeTurns(t *testing.T) {
	dir, twins := t.TempDir(), t.TempDir()
	w := open(t, dir, nil)
	execute(t, defaults.session(t, w), "CREATE DATABASE turns")
	names, turns := generate(t, "turns.py", *seeds*2/3)
	concurrently(t, names, func(t *testing.T, i int) {
		g := game{t: t, dir: dir, twins: twins, session: scanVariants[i%2*3].session(t, w)}
		g.random = rand.New(rand.NewPCG(uint64(crc32.ChecksumIEEE([]byte(names[i]))), 1))
		t.Log(turns[names[i]][0].SQL)
		for _, next := range turns[names[i]] {
			g.take(next)
		}
	})
}

// game is the history of one table.
type game struct {
	t          *testing.T
	dir, twins string
	session    *sql.Session
	random     *rand.Rand
	view       // The table after the last turn.
}

func (g *game) take(next turn) {
	t, since := g.t, latestID(g.t, g.dir, next.Table)
	t.Logf("%s by Tarn: %v, on %d rows in snapshot %d", next.Do, next.Tarn, len(g.Rows), since)
	var twinStep any = next.step
	var steps []any
	switch {
	case !next.Tarn:
		steps = append(steps, next.step)
	case next.SQL != "":
		execute(t, g.session, next.SQL)
	case next.Do == "compact":
		compactLikeJava(t, folderOf(g.dir, next.Table), next.Full)
	case next.Do == "write":
		g.insert("INTO", next)
	case next.Do == "overwrite":
		g.insert("OVERWRITE", next)
	case len(g.Rows) == 0:
		return
	default:
		twinStep = g.amend(next)
	}
	g.view = javaReads(t, g.dir, next.Table, steps...)
	if fault := javaReads(t, g.twins, next.Table, twinStep).difference(g.table); fault != "" {
		t.Fatalf("Java reads other rows than from its twin: %s", fault)
	}
	if _, ok := g.check(t, g.session); !ok {
		t.FailNow()
	}
	if !next.Tarn || next.SQL != "" {
		return
	}
	play(t, g.dir, step{"do": "filter", "table": next.Table, "seed": g.random.Int32()})
	if next.Replays && next.Do != "overwrite" && latestID(t, g.dir, next.Table) > since {
		if fault := difference(replay(t, g.dir, g.view, since), g.table); fault != "" {
			t.Fatalf("the changelog gives %s", fault)
		}
	}
}

func literalOrNull(column sql.Column, value any) string {
	if value == nil {
		return "NULL"
	}
	return literal(column, value)
}

func (g *game) insert(how string, next turn) {
	var rows []string
	for _, r := range must(decodeAll[[]row](next.Rows))[0] {
		values := make([]string, len(r))
		for i, column := range g.Columns {
			values[i] = literalOrNull(column, r[i])
		}
		rows = append(rows, "("+strings.Join(values, ", ")+")")
	}
	execute(g.t, g.session, fmt.Sprintf("INSERT %s %s VALUES %s", how, g.Table, strings.Join(rows, ", ")))
}

// amend updates or deletes the rows that meet a random condition, and returns the step that does the same to the twin.
func (g *game) amend(next turn) step {
	p := prober{table: g.table, random: g.random}
	c := p.compound(g.random.IntN(len(g.Columns)))
	statement, changes := "DELETE FROM "+g.Table, []any{}
	set, value := slices.IndexFunc(g.Columns, func(column sql.Column) bool { return column.Name == next.Column }), any(nil)
	if set >= 0 {
		value = must(decodeAll[[]row](next.Rows))[0][0][set]
		statement = fmt.Sprintf("UPDATE %s SET %s = %s", g.Table, next.Column, literalOrNull(g.Columns[set], value))
	}
	g.t.Log(statement, "WHERE", c.text)
	execute(g.t, g.session, statement+" WHERE "+c.text)
	for _, r := range g.Rows {
		switch r = slices.Clone(r); {
		case !c.keeps(r) && next.Keyed:
		case !c.keeps(r):
			changes = append(changes, r)
		case set >= 0:
			r[set] = value
			changes = append(changes, r)
		case next.Keyed:
			for i, column := range g.Columns {
				if !slices.Contains(next.Kept, column.Name) {
					r[i] = nil
				}
			}
			changes = append(changes, map[string]row{"-D": r})
		}
	}
	if next.Keyed {
		return step{"do": "write", "table": g.Table, "rows": changes}
	}
	return step{"do": "overwrite", "table": g.Table, "rows": changes, "options": step{"dynamic-partition-overwrite": false}}
}
