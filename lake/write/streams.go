package write

import (
	"context"
	"sync"

	"github.com/tarnlake/tarn/internal/datafile"
	"github.com/tarnlake/tarn/internal/memory"
	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/snapshot"
)

const (
	// fileMemory is the least in which a file is written well.
	fileMemory = 32 << 20
	// streamRows is how many rows of a group justify another file that is written beside the first.
	streamRows = 1 << 17
)

// fileShares returns how many of some files may be written at once, in a third of a budget, and the bytes of each.
func fileShares(budget *memory.Budget, wanted int) (count int, bytes int64) {
	third := budget.Limit() / 3
	count = int(max(min(int64(wanted), third/fileMemory), 1))
	return count, max(third/int64(count), min(fileMemory, budget.Limit()))
}

// sharedFile is a file writer that stays within a share of a budget, so that it never starves the budget's other users.
type sharedFile struct {
	*datafile.Writer
	account memory.Account
}

func (s *shape) newFile(g *group, target datafile.Target, budget *memory.Budget, share int64) (*sharedFile, error) {
	target.Place, target.Schema, target.SortedBy = s.placeOf(g), s.schema, s.sortedBy
	target.Source, target.Budget = snapshot.AppendSource, memory.NewBudget(share)
	writer, err := datafile.NewWriter(target)
	if err != nil {
		return nil, err
	}
	return &sharedFile{writer, budget.Account("writing a data file")}, nil
}

func (f *sharedFile) write(ctx context.Context, rows *vector.Batch) error {
	err := f.Write(ctx, rows)
	_ = f.account.Hold(f.Size()) // It is within its share; a sort gives way.
	return err
}

// close adds the files to a list. It accepts nil.
func (f *sharedFile) close(ctx context.Context, files *[]*snapshot.Entry) error {
	if f == nil {
		return nil
	}
	defer f.account.Release()
	entries, err := f.Close(ctx)
	*files = append(*files, entries...)
	return err
}

// abort accepts nil.
func (f *sharedFile) abort(ctx context.Context) {
	if f != nil {
		f.Abort(ctx)
		f.account.Release()
	}
}

// streams takes the rows of the first groups straight to a bounded number of open files.
type streams struct {
	shape   *shape
	budget  *memory.Budget
	threads int
	most    int
	share   int64

	mu   sync.Mutex
	open []*stream
}

type stream struct {
	mu    sync.Mutex
	file  *sharedFile
	group *group
}

func newStreams(s *shape, t Table) *streams {
	wanted := t.Threads
	if len(s.schema.PartitionKeys) > 0 || s.ranges != nil {
		wanted = 2*t.Threads + 12
	}
	most, share := fileShares(t.Budget, wanted)
	return &streams{shape: s, budget: t.Budget, threads: t.Threads, most: most, share: share}
}

// take writes the routed rows whose groups have an open file, and returns the others.
func (s *streams) take(ctx context.Context, worker int, k *worker, rows *vector.Batch) (*vector.Batch, error) {
	if k.lists == nil {
		k.lists = make([][]int32, s.most+1)
	}
	for i := range k.lists {
		k.lists[i] = k.lists[i][:0]
	}
	for row, id := range k.local {
		list := &k.lists[min(int(id), s.most)]
		*list = append(*list, int32(row))
	}
	rest := &k.lists[s.most]
	for id, list := range k.lists[:s.most] {
		if len(list) == 0 {
			continue
		}
		to, err := s.streamOf(k.groups[id], worker, len(list))
		if to != nil {
			err = s.send(ctx, to, k, rows, list)
		} else {
			*rest = append(*rest, list...)
		}
		if err != nil {
			return nil, err
		}
	}
	local := make([]int32, len(*rest))
	vector.Gather(local, k.local, *rest)
	k.local = local
	k.taken.Take(rows, *rest)
	return &k.taken, nil
}

func (s *streams) send(ctx context.Context, to *stream, k *worker, rows *vector.Batch, list []int32) error {
	if len(list) < rows.Len {
		k.taken.Take(rows, list)
		rows = &k.taken
	}
	to.mu.Lock()
	defer to.mu.Unlock()
	return to.file.write(ctx, &vector.Batch{Columns: rows.Columns[:s.shape.kindColumn()], Len: rows.Len})
}

// streamOf returns where a worker sends some rows of a group, or nil.
func (s *streams) streamOf(g *group, worker, rows int) (*stream, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	wanted := min(int(g.streamed/streamRows)+1, s.threads)
	if g.streamed += int64(rows); len(g.streams) < wanted && len(s.open) < s.most {
		file, err := s.shape.newFile(g, datafile.Target{}, s.budget, s.share)
		if err != nil {
			return nil, err
		}
		added := &stream{file: file, group: g}
		g.streams, s.open = append(g.streams, added), append(s.open, added)
	}
	if len(g.streams) == 0 {
		return nil, nil
	}
	return g.streams[worker%len(g.streams)], nil
}

// close gives the files to their groups.
func (s *streams) close(ctx context.Context) error {
	files := make([][]*snapshot.Entry, len(s.open))
	err := inParallel(ctx, len(s.open), len(s.open), func(ctx context.Context, _, i int) error {
		return s.open[i].file.close(ctx, &files[i])
	})
	for i, closed := range s.open {
		closed.group.files.Added = append(closed.group.files.Added, files[i]...)
	}
	return err
}

func (s *streams) abort(ctx context.Context) {
	for _, open := range s.open {
		open.file.abort(ctx)
	}
}
