package sqltest

import (
	"fmt"
	"testing"
)

func TestRandomQueriesThroughTheCache(t *testing.T) {
	for seed := *firstSeed + 1000; seed < *firstSeed+1000+(*seeds+1)/2; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, seed)
			w.database.warehouse = w.database.warehouse.WithCache(pick[int64](w.generator, 1<<30, 1<<30, 4<<20))
			for range choose(w.large || w.remote, 15, 40) {
				q := randomQuery(w.Rand, w.tables)
				answer, ok := q.answer()
				for run := 0; ok && run < 4; run++ {
					if err := w.try(q, answer, nil); err != nil {
						t.Fatalf("run %d: %v", run, err)
					}
				}
			}
		})
	}
}
