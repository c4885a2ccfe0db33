package scan

import (
	"slices"
	"sync"

	"github.com/tarnlake/tarn/internal/fault"
)

const (
	// maxReady is how many files a TopK keeps open while it looks for the best pages among them.
	maxReady = 64
	// How far a scan of an object store runs ahead of its readers.
	filesAhead, morselsAhead, bytesAhead = 24, 32, 96 << 20
)

// task is a planned file that a scan has yet to open.
type task struct {
	number int
	rank   rank
	shared *sectionScan
}

// queue hands out morsels: in the plan's order or, for a TopK, the best first. It opens files as late as it can.
type queue struct {
	scan       *Scan
	order      *Order
	remote     bool
	sections   []*sectionScan
	background sync.WaitGroup

	mu      sync.Mutex
	changed sync.Cond
	waiting []task
	opening int
	ready   []*fileScan // With morsels left.
	handed  int
	err     error
}

func (q *queue) fill(s *Scan) {
	q.scan, q.remote, q.changed.L = s, s.plan.table.path.Remote(), &q.mu
	if s.plan.pruning {
		q.order = s.request.Order
	}
	var current *section
	for number, file := range s.plan.files {
		if !s.wantsBucket(file.Bucket) || file.folds() && file.section == current {
			continue
		}
		t := task{number: number}
		if file.section != nil {
			if file.section != current {
				current, q.sections = file.section, append(q.sections, new(sectionScan))
			}
			t.shared = q.sections[len(q.sections)-1]
			t.shared.left.Add(1)
		}
		if q.order != nil && !file.folds() {
			t.rank = q.order.rankOf(file.Stats(q.order.Fields[0]))
		}
		q.waiting = append(q.waiting, t)
	}
	if q.order != nil {
		slices.SortStableFunc(q.waiting, func(a, b task) int { return q.order.compare(a.rank, b.rank) })
	}
}

// next returns a morsel, with a use of its file, or nil at the end.
func (q *queue) next() (*morsel, error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for {
		if q.err == nil {
			q.err = q.scan.ctx.Err()
		}
		best := q.best()
		switch {
		case q.err != nil:
			return nil, q.err
		case best >= 0 && !q.betterWaiting(q.ready[best]):
			defer q.runAhead()
			return q.pop(best), nil
		case len(q.waiting) > 0 && (q.opening == 0 || !q.remote || best >= 0):
			t := q.takeWaiting()
			q.runAhead()
			q.mu.Unlock()
			q.open(t)
			q.mu.Lock()
		case q.opening > 0:
			q.changed.Wait()
		default:
			return nil, nil
		}
	}
}

// best returns the ready file to take a morsel from, or a negative number.
func (q *queue) best() int {
	best := min(len(q.ready)-1, 0)
	for i := 1; i < len(q.ready) && q.order != nil; i++ {
		if q.order.compare(q.ready[i].morsels[0].rank, q.ready[best].morsels[0].rank) < 0 {
			best = i
		}
	}
	return best
}

func (q *queue) betterWaiting(f *fileScan) bool {
	return q.order != nil && len(q.waiting) > 0 && len(q.ready) < maxReady && q.order.compare(q.waiting[0].rank, f.morsels[0].rank) < 0
}

func (q *queue) pop(at int) *morsel {
	f := q.ready[at]
	m := f.morsels[0]
	q.handed++
	if f.morsels, f.fetched = f.morsels[1:], max(f.fetched-1, 0); len(f.morsels) > 0 {
		f.users.Add(1)
	} else {
		q.ready = slices.Delete(q.ready, at, at+1)
	}
	return m
}

func (q *queue) takeWaiting() task {
	t := q.waiting[0]
	q.waiting = q.waiting[1:]
	q.opening++
	return t
}

// open runs without the lock.
func (q *queue) open(t task) {
	f, err := func() (f *fileScan, err error) {
		defer fault.Recover(&err)
		return q.scan.open(t)
	}()
	useful := err == nil && len(f.morsels) > 0
	if !useful && f != nil {
		f.release()
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.opening--; useful {
		// The plan's order keeps the files of a section together, so that few masks exist at once.
		at, _ := slices.BinarySearchFunc(q.ready, f, func(a, b *fileScan) int { return a.number - b.number })
		q.ready = slices.Insert(q.ready, at, f)
	} else if q.err == nil {
		q.err = err
	}
	q.runAhead()
	q.changed.Broadcast()
}

// runAhead hides an object store's latency by opening files and fetching morsels before they are asked for.
// A scan that may stop early runs ahead only as far as it has come.
func (q *queue) runAhead() {
	if !q.remote || q.err != nil || q.scan.ctx.Err() != nil {
		return
	}
	files, morsels := filesAhead, morselsAhead
	if q.scan.mayStopEarly() {
		morsels = min(morsels, max(q.handed-q.scan.request.Threads, 0))
		if q.order == nil && q.scan.plan.predicate.IsTrue() {
			files = min(files, morsels)
		}
	}
	for len(q.waiting) > 0 && len(q.ready)+q.opening < files {
		t := q.takeWaiting()
		q.background.Go(func() { q.open(t) })
	}
	if q.order == nil {
		q.fetchAhead(morsels)
	}
}

func (q *queue) fetchAhead(morsels int) {
	bytes := float64(bytesAhead)
	for _, f := range q.ready {
		share := min(float64(len(q.scan.fields))/float64(len(f.Source.Schema.Fields)), 1)
		for i, m := range f.morsels {
			if morsels <= 0 || bytes <= 0 || f.folds() {
				return
			}
			morsels--
			bytes -= share * float64(f.Size) * float64(m.rows.Span().Len()) / float64(f.Rows)
			if i >= f.fetched {
				f.fetched++
				f.users.Add(1)
				q.background.Go(func() {
					defer f.release()
					defer fault.Recover(new(error)) // The reader will meet the same fault, and report it.
					q.scan.fetch(m)
				})
			}
		}
	}
}

// close needs the scan's context to be cancelled.
func (q *queue) close() {
	q.background.Wait()
	for _, f := range q.ready {
		for _, m := range f.morsels {
			m.release()
		}
		f.release()
	}
	for _, section := range q.sections {
		if section.merge != nil {
			section.merge.Close()
		}
	}
	q.ready, q.sections = nil, nil
}
