package sql_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// modelRow is a row of (p, k, v, s), with -1 for NULL.
type modelRow [4]int

func (r modelRow) join(null string) string {
	return strings.ReplaceAll(fmt.Sprintf("%d,%d,%d,%d", r[0], r[1], r[2], r[3]), "-1", null)
}

// tableModel is what a table must hold.
type tableModel struct {
	merge            func(old, next modelRow) modelRow // Nil in an append table.
	partitioned      bool
	updates, deletes bool
	rows             []modelRow
}

func (m *tableModel) insert(rows []modelRow) {
	for _, row := range rows {
		if at := slices.IndexFunc(m.rows, func(r modelRow) bool { return r[0] == row[0] && r[1] == row[1] }); at >= 0 && m.merge != nil {
			m.rows[at] = m.merge(m.rows[at], row)
		} else {
			m.rows = append(m.rows, row)
		}
	}
}

func (m *tableModel) sorted() []modelRow {
	return slices.SortedFunc(slices.Values(m.rows), func(a, b modelRow) int { return slices.Compare(a[:], b[:]) })
}

func (m *tableModel) remove(match func(modelRow) bool) int {
	before := len(m.rows)
	m.rows = slices.DeleteFunc(m.rows, match)
	return before - len(m.rows)
}

func orElse(value, other int) int { return cmp.Or(value+1, other+1) - 1 }

var mergeModels = map[string]func(old, next modelRow) modelRow{
	"deduplicate": func(_, next modelRow) modelRow { return next },
	"first-row":   func(old, _ modelRow) modelRow { return old },
	"partial-update": func(old, next modelRow) modelRow {
		return modelRow{old[0], old[1], orElse(next[2], old[2]), orElse(next[3], old[3])}
	},
	"aggregation": func(old, next modelRow) modelRow {
		if old[2] >= 0 && next[2] >= 0 {
			next[2] += old[2]
		}
		return modelRow{old[0], old[1], orElse(next[2], old[2]), orElse(next[3], old[3])}
	},
	"sequence": func(old, next modelRow) modelRow {
		if next[2] < old[2] {
			return old
		}
		return next
	},
}

// step applies a random statement, and returns it with the rows that it affects, or -1 if it does not count them.
func (m *tableModel) step(random *rand.Rand) (statement string, affected int) {
	rows, texts := make([]modelRow, 1+random.IntN(25)), []string{}
	for i := range rows {
		rows[i] = modelRow{random.IntN(3), random.IntN(20), random.IntN(9) - 1, random.IntN(5) - 1}
		texts = append(texts, "("+rows[i].join("NULL")+")")
	}
	values, p, n := strings.Join(texts, ", "), rows[0][0], rows[0][1]
	where, match := fmt.Sprintf("k %% 3 = %d", p), func(r modelRow) bool { return r[1]%3 == p }
	switch random.IntN(3) {
	case 0:
		where, match = fmt.Sprint("p = ", p), func(r modelRow) bool { return r[0] == p }
	case 1:
		where, match = fmt.Sprint("v > ", n%8), func(r modelRow) bool { return r[2] > n%8 }
	}
	switch choice := random.IntN(20); {
	case choice < 4 && m.deletes:
		return "DELETE FROM t WHERE " + where, m.remove(match)
	case choice < 8 && m.updates:
		for i, r := range m.rows {
			if match(r) {
				m.rows[i][2], m.rows[i][3] = max(r[2], 0)+1, r[1]
				affected++
			}
		}
		return "UPDATE t SET v = coalesce(v, 0) + 1, s = k WHERE " + where, affected
	case choice == 8:
		m.remove(func(r modelRow) bool {
			return !m.partitioned || slices.ContainsFunc(rows, func(added modelRow) bool { return added[0] == r[0] })
		})
		m.insert(rows)
		return "INSERT OVERWRITE TABLE t VALUES " + values, len(rows)
	case choice == 9 && m.partitioned:
		m.remove(func(r modelRow) bool { return r[0] == p })
		return fmt.Sprintf("TRUNCATE TABLE t PARTITION (p = %d)", p), -1
	case choice == 10 || choice == 11:
		rows = slices.DeleteFunc(m.sorted(), func(r modelRow) bool { return !match(r) })
		for i := range rows {
			rows[i][1] /= 2
		}
		m.insert(rows)
		return "INSERT INTO t SELECT p, k DIV 2 AS half, v, s FROM t WHERE " + where + " ORDER BY p, k, v, CAST(s AS INT)", len(rows)
	default:
		m.insert(rows)
		return "INSERT INTO t VALUES " + values, len(rows)
	}
}

func TestRandomChangesMatchAModel(t *testing.T) {
	const vectors, sums = "deletion-vectors.enabled=true", "merge-engine=aggregation fields.v.aggregate-function=sum"
	modes := []struct{ model, options string }{
		{"", ""}, {"", vectors}, {"", "bucket=2 bucket-key=k"}, {"", "tarn.duplicate-key=k,v"}, {"", "tarn.duplicate-key=k " + vectors},
		{"deduplicate", "bucket=2"}, {"deduplicate", "bucket=1 full-compaction.delta-commits=1"}, {"deduplicate", "bucket=2 " + vectors},
		{"deduplicate", "dynamic-bucket.target-row-num=6"}, {"deduplicate", "dynamic-bucket.target-row-num=4 dynamic-bucket.max-buckets=2 " + vectors},
		{"deduplicate", "bucket=1 changelog-producer=input"}, {"deduplicate", "bucket=1 changelog-producer=lookup"},
		{"deduplicate", "bucket=1 write-only=true overwrite-upgrade=false"},
		{"sequence", "bucket=2 sequence.field=v"}, {"sequence", "bucket=1 sequence.field=v " + vectors},
		{"first-row", "bucket=2 merge-engine=first-row"}, {"aggregation", "bucket=2 " + sums}, {"aggregation", "bucket=1 " + sums + " " + vectors},
		{"aggregation", "bucket=1 aggregation.remove-record-on-delete=true full-compaction.delta-commits=1 " + sums},
		{"partial-update", "bucket=2 merge-engine=partial-update"},
		{"partial-update", "bucket=1 merge-engine=partial-update partial-update.remove-record-on-delete=true " + vectors},
	}
	for seed, mode := range modes {
		t.Run(mode.model+" "+mode.options, func(t *testing.T) {
			t.Parallel()
			m := &tableModel{merge: mergeModels[mode.model], partitioned: seed%2 == 1}
			// Under sequence.field, an INSERT may lose to a deleted row until that is compacted away.
			m.deletes = m.merge == nil || mode.model == "deduplicate" || strings.Contains(mode.options, "remove-record")
			m.updates = mode.model != "first-row" && mode.model != "aggregation"
			key, partition := "p k", "p"
			if m.merge == nil {
				key = ""
			}
			if !m.partitioned {
				partition = ""
			}
			session := newTable(t, "p INT; k INT; v INT; s STRING", key, partition, mode.options).session()
			for random, i := rand.New(rand.NewPCG(uint64(seed), 5)), 0; i < 22 && !t.Failed(); i++ {
				statement, affected := m.step(random)
				result, err := session.Query(t.Context(), statement)
				if err != nil || len(result.Notices()) > 0 {
					t.Fatalf("%s: %v %v", statement, err, result)
				}
				if got := result.Stats().RowsAffected; affected >= 0 && *got != int64(affected) {
					t.Errorf("%s: affected %d rows, want %d", statement, *got, affected)
				}
				want := "p,k,v,s\n"
				for _, row := range m.sorted() {
					want += row.join("") + "\n"
				}
				expect(t, session, "SELECT * FROM t ORDER BY p, k, v, CAST(s AS INT) -- after "+statement, want)
				if strings.Contains(mode.options, "delta-commits") {
					expect(t, session, "SELECT * FROM `t$ro` ORDER BY p, k -- after "+statement, want)
				}
			}
		})
	}
}
