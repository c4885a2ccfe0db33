package exec

import (
	"bytes"
	"context"
	"sort"

	"github.com/tarnlake/tarn/internal/spill"
	"github.com/tarnlake/tarn/internal/vector"
)

// Two columns of flags follow a window's values.
const (
	startsPartition = iota
	startsPeers
)

// partitionRows is whole partitions in order: some that are one batch in memory, or one that is in blocks.
type partitionRows struct {
	batch  *vector.Batch
	blocks []spill.Block
	starts []int // The position of each block's first row, and then the number of rows.
}

func (p *partitionRows) len() int { return p.starts[len(p.starts)-1] }

// blockOf returns the block that holds a position, or the last one for the end.
func (p *partitionRows) blockOf(position int) int {
	return sort.SearchInts(p.starts[1:len(p.starts)-1], position+1)
}

// partitionCutter finds where partitions and peers start. It passes on the partitions that lie within a batch as
// they are, and stores the one that is still open, which may grow beyond the budget.
type partitionCutter struct {
	*windowOperator
	open  *spill.Store
	visit func(context.Context, *partitionRows) error

	lastKeys       []*vector.Vector // Of the row before.
	runs           vector.RunFinder
	flags          [2]vector.Vector
	marked, view   vector.Batch
	single, unused vector.Vector
}

func (c *partitionCutter) add(ctx context.Context, rows *vector.Batch) error {
	if rows.Len == 0 {
		return nil
	}
	flags := c.mark(rows)
	first, last := bytes.IndexByte(flags, 1), bytes.LastIndexByte(flags, 1)
	if first < 0 {
		return c.keep(0, rows.Len)
	}
	if err := c.keep(0, first); err != nil {
		return err
	}
	if err := c.closePartition(ctx); err != nil {
		return err
	}
	if c.view.View(&c.marked, first, last); first < last {
		if err := c.visit(ctx, &partitionRows{batch: &c.view, starts: []int{0, last - first}}); err != nil {
			return err
		}
	}
	return c.keep(last, rows.Len)
}

func (c *partitionCutter) keep(from, to int) (err error) {
	for ; from < to && err == nil; from += c.Settings.BatchSize {
		c.view.View(&c.marked, from, min(from+c.Settings.BatchSize, to))
		err = c.open.Add(&c.view)
	}
	return err
}

func (c *partitionCutter) closePartition(ctx context.Context) error {
	defer c.open.Reset()
	rows := &partitionRows{blocks: c.open.Blocks(), starts: []int{0}}
	for _, block := range rows.blocks {
		rows.starts = append(rows.starts, rows.len()+block.Rows())
	}
	if rows.len() == 0 {
		return nil
	}
	return c.visit(ctx, rows)
}

// mark adds the flags to rows, and returns those of partitions.
func (c *partitionCutter) mark(rows *vector.Batch) []byte {
	partitions, peers := &c.flags[startsPartition], &c.flags[startsPeers]
	partitions.Reset(vector.Int8, rows.Len)
	peers.Reset(vector.Int8, rows.Len)
	if clear(partitions.Data()); c.lastKeys == nil {
		c.lastKeys, partitions.Data()[0] = vector.NewVectors(len(c.keys)), 1
	}
	for key := range c.node.Partition {
		c.markChanges(partitions.Data(), rows, key)
	}
	copy(peers.Data(), partitions.Data())
	for key := len(c.node.Partition); key < len(c.keys) && c.byPeers; key++ {
		c.markChanges(peers.Data(), rows, key)
	}
	c.marked.Columns, c.marked.Len = append(append(c.marked.Columns[:0], rows.Columns...), partitions, peers), rows.Len
	return partitions.Data()
}

func (c *partitionCutter) markChanges(flags []byte, rows *vector.Batch, key int) {
	at := c.keys[key].Column
	v, last := rows.Columns[at], c.lastKeys[key]
	if flags[0] == 0 && vector.Compare(v, 0, last, 0) != 0 {
		flags[0] = 1
	}
	starts, _ := c.runs.Find(rows.Columns[at:at+1], rows.Len)
	storedAlike := v.Width <= vector.Int128 && v.Dict == nil
	for _, row := range starts[1:] {
		if i := int(row); storedAlike && !v.IsNull(i) || flags[i] == 0 && vector.Compare(v, i, v, i-1) != 0 {
			flags[i] = 1
		}
	}
	c.single.View(v, rows.Len-1, rows.Len)
	last.Reset(v.Width, 0)
	last.Append(&c.single, &c.unused)
}

// cursor holds one block of some partitions.
type cursor struct {
	*vector.Batch
	rows     *partitionRows
	from, to int // The block's positions.
	reader   spill.Reader
}

func (c *cursor) open(rows *partitionRows) { c.rows, c.from, c.to = rows, 0, 0 }

func (c *cursor) holds(position int) bool { return position >= c.from && position < c.to }

// seek loads the block that holds a position.
func (c *cursor) seek(position int) (err error) {
	if c.holds(position) {
		return nil
	}
	block := c.rows.blockOf(position)
	if c.from, c.to, c.Batch = c.rows.starts[block], c.rows.starts[block+1], c.rows.batch; c.Batch == nil {
		c.Batch, err = c.reader.Read(c.rows.blocks[block])
	}
	return err
}

// extents says for each row of a piece where its partition, or its peers, start and end.
type extents struct {
	from, to   []int
	start, end int // Of the last row.
	ahead      cursor
}

func (e *extents) open(rows *partitionRows) {
	e.ahead.open(rows)
	e.start, e.end = 0, 0
}

// advance moves on to the next piece, given the position of a column of flags.
func (e *extents) advance(piece *vector.Batch, first, column int) (err error) {
	flags := piece.Columns[column].Data()
	e.from, e.to = vector.Resize(e.from, len(flags)), vector.Resize(e.to, len(flags))
	from, to, start := e.from, e.to, e.start
	for i, flag := range flags {
		if flag != 0 {
			start = first + i
		}
		from[i] = start
	}
	if e.start = start; e.end < first+len(flags) {
		e.end, err = e.nextFlag(first+len(flags), column)
	}
	for i, end := len(flags)-1, e.end; i >= 0; i-- {
		if to[i] = end; flags[i] != 0 {
			end = first + i
		}
	}
	return err
}

func (e *extents) nextFlag(position, column int) (int, error) {
	for c := &e.ahead; position < c.rows.len(); position = c.to {
		if err := c.seek(position); err != nil {
			return 0, err
		}
		if found := bytes.IndexByte(c.Columns[column].Data()[position-c.from:], 1); found >= 0 {
			return position + found, nil
		}
	}
	return position, nil
}
