package exec

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/sql/plan"
)

func discard(int, *vector.Batch) error { return nil }

func TestLimitReadsLittle(t *testing.T) {
	for _, c := range []struct{ count, scanLimit, maxRows, maxReaders int64 }{{0, 0, 0, 0}, {10, 10, 500, 1}, {10, 0, 1500, 3}} {
		q := fixedQuery(t, 3)
		input := q.numbers(1, 20000, identity)
		input.Limit = c.scanLimit
		got, _ := q.run(&plan.Limit{Input: input, Count: c.count})
		rows, readers := q.tables[0].rowsRead.Load(), q.tables[0].opened.Load()
		if int64(len(got)) != c.count || rows > c.maxRows || readers > c.maxReaders {
			t.Errorf("%+v: got %d rows of %d that %d readers read", c, len(got), rows, readers)
		}
	}
}

// endless returns a join with far more rows than a test could wait for.
func (q *query) endless() plan.Node {
	var node plan.Node = q.numbers(1, 2000, identity)
	for range 4 {
		node = &plan.Join{Left: node, Right: q.numbers(1, 2000, identity), Strategy: plan.Broadcast}
	}
	return node
}

func TestLimitStopsAnEndlessJoin(t *testing.T) {
	q := fixedQuery(t, 3)
	if got, _ := q.run(&plan.Limit{Input: q.endless(), Offset: 700, Count: 1234}); len(got) != 1234 {
		t.Errorf("got %d rows", len(got))
	}
}

func TestCancellingStopsAnEndlessJoin(t *testing.T) {
	q := fixedQuery(t, 3)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	err := q.runInto(ctx, q.endless(), func(int, *vector.Batch) error {
		cancel()
		return nil
	})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestOneWorkersFailureStopsAll(t *testing.T) {
	broken := errors.New("broken pipe")
	for want, fail := range map[string]func() error{
		"broken pipe":    func() error { return broken },
		"internal error": func() error { panic("a bug") },
	} {
		q := fixedQuery(t, 3)
		var pushes atomic.Int64
		err := q.runInto(t.Context(), q.endless(), func(int, *vector.Batch) error {
			if pushes.Add(1) == 1000 {
				return fail()
			}
			return nil
		})
		if err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
