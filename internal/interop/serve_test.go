//go:build external

package interop

import (
	"database/sql"
	"fmt"
	"math/rand/v2"
	"testing"

	_ "github.com/go-sql-driver/mysql"

	"github.com/tarnlake/tarn/sql/mysql"
	"github.com/tarnlake/tarn/sql/serving/servingtest"
)

func TestExternalJavasCommitIsInTheNextAnswer(t *testing.T) {
	t.Parallel()
	dir, random := t.TempDir(), rand.New(rand.NewPCG(9, 9))
	config := servingtest.ConfigOf(open(t, dir, nil).WithCache(1<<28).WithSharing(1<<28, 0))
	db := must(sql.Open("mysql", fmt.Sprintf("root:%s@tcp(%s)/", servingtest.RootPassword, servingtest.Start(t, mysql.New(config)))))
	defer db.Close()
	for name, vectors := range map[string]string{"served.mor": "false", "served.mow": "true"} {
		play(t, dir, step{
			"do": "create", "table": name, "columns": step{"k": "INT NOT NULL", "v": "INT"}, "key": []string{"k"},
			"options": step{"bucket": "2", "deletion-vectors.enabled": vectors},
		})
		prepared := must(db.Prepare("SELECT count(*), sum(v), sum(if(k = ?, v, 0)) FROM " + name))
		model := map[int]int{}
		for round := 1; round <= 6; round++ {
			var rows [][]any
			keys := random.Perm(100)[:40]
			for _, k := range keys {
				model[k] = round*1000 + k
				rows = append(rows, []any{k, model[k]})
			}
			steps := []any{step{"do": "write", "table": name, "rows": rows}}
			if round == 4 {
				steps = append(steps, step{"do": "compact", "full": true})
			}
			play(t, dir, steps...)
			got, want := [4]int{}, [4]int{len(model), 0, model[keys[0]], model[keys[1]]}
			for _, v := range model {
				want[1] += v
			}
			errAll := prepared.QueryRow(keys[0]).Scan(&got[0], &got[1], &got[2])
			errOne := db.QueryRow(fmt.Sprintf("SELECT v FROM %s WHERE k = %d", name, keys[1])).Scan(&got[3])
			if got != want {
				t.Fatalf("%s after commit %d: got %v (%v, %v), want %v", name, round, got, errAll, errOne, want)
			}
		}
	}
}
