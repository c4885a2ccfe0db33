package load

import (
	"context"
	"fmt"
	"sync/atomic"

	"github.com/tarnlake/tarn/internal/format"
	"github.com/tarnlake/tarn/internal/format/parquet"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
)

// morselRows is the most rows of a task, so that one large row group keeps every worker busy.
const morselRows = 1 << 18

// parquetFile is a Parquet file from any writer.
type parquetFile struct {
	*loader
	*input
	columns []parquet.ForeignColumn
	names   []string
}

func (l *loader) openParquet(ctx context.Context, in *input) (source, error) {
	f := &parquetFile{loader: l, input: in}
	file, release, err := f.openFooter(ctx)
	if err != nil {
		return nil, err
	}
	defer release()
	if f.columns = file.ForeignColumns(); len(f.columns) > MaxColumns {
		return nil, fmt.Errorf("%s: column %d %w", in.name, MaxColumns+1, errTooWide)
	}
	for _, column := range f.columns {
		f.names = append(f.names, column.Name)
	}
	if err := checkDistinct(in.name, f.names); err != nil {
		return nil, err
	}
	if given := l.Reading.Columns; given != nil {
		if f.names = given; len(given) != len(f.columns) {
			return nil, fmt.Errorf("%s has %d columns, but --columns names %d", in.name, len(f.columns), len(given))
		}
	}
	return f, nil
}

func (f *parquetFile) openFooter(ctx context.Context) (*parquet.File, func(), error) {
	source, release, err := f.open()
	if err != nil {
		return nil, nil, err
	}
	file, err := parquet.Open(ctx, source, parquet.AnyRows)
	if err != nil {
		release()
		return nil, nil, f.named(err)
	}
	return file, release, nil
}

// named adds the input's name to an error that has only that of its temporary copy.
func (f *parquetFile) named(err error) error {
	if err != nil && f.spool != nil {
		return fmt.Errorf("%s: its copy %w", f.name, err)
	}
	return err
}

func (f *parquetFile) survey(context.Context, func(string) (types.Type, bool)) tasks {
	return func(func(task, error) bool) {}
}

func (f *parquetFile) findings() (found []finding, _ error) {
	for i, column := range f.columns {
		if f.names[i] != "" {
			found = append(found, finding{name: f.names[i], stated: &column.Type})
		}
	}
	return found, nil
}

// checkTypes refuses a column that is wanted and cannot be read.
func (f *parquetFile) checkTypes(wanted func(column int) bool) error {
	for i, column := range f.columns {
		if column.Refusal != "" && wanted(i) {
			return fmt.Errorf("%s: the column %s cannot be loaded: it is %s; an empty name in --columns skips it",
				f.name, column.Name, column.Refusal)
		}
	}
	return nil
}

func (f *parquetFile) rows(ctx context.Context, to *target) tasks {
	return func(yield func(task, error) bool) {
		positions, err := to.match(f.name, f.names, true)
		if err == nil {
			err = f.checkTypes(func(column int) bool { return positions[column] >= 0 })
		}
		if err != nil {
			yield(nil, err)
			return
		}
		file, release, err := f.openFooter(ctx)
		if err != nil {
			yield(nil, err)
			return
		}
		var users atomic.Int64
		users.Add(1)
		leave := func() {
			if users.Add(-1) == 0 {
				release()
			}
		}
		defer leave()
		for first, part := range file.Groups() {
			group := &rowGroup{parquetFile: f, to: to, positions: positions, first: first, share: float64(f.size) / float64(file.Rows())}
			if err := group.open(part); err != nil {
				yield(nil, err)
				return
			}
			for from := int64(0); from < part.Rows(); from += morselRows {
				users.Add(1)
				if !yield(func(w *worker) error {
					defer leave()
					return group.load(ctx, w, from, min(from+morselRows, part.Rows()))
				}, nil) {
					return
				}
			}
		}
	}
}

// rowGroup is a row group whose dictionaries live as long as its tasks.
type rowGroup struct {
	*parquetFile
	to        *target
	positions []int
	first     int64
	share     float64 // Bytes of the file for each row.
	stored    []format.Column
}

func (g *rowGroup) open(part *parquet.File) (err error) {
	g.stored = make([]format.Column, len(g.columns))
	for i, column := range g.columns {
		if g.positions[i] >= 0 && column.Type.Kind != types.Null {
			if g.stored[i], err = (parquet.DataFile{File: part}).Column(column.Name, column.Stored); err != nil {
				return g.named(err)
			}
		}
	}
	return nil
}

// cursor reads a column in batches that lie within its pages.
type cursor struct {
	format.Reader
	column      int
	page        *vector.Vector
	pageStart   int64
	view, spare vector.Vector
	spelled     block
}

func (g *rowGroup) load(ctx context.Context, w *worker, row, end int64) error {
	var cursors []*cursor
	for i, column := range g.stored {
		if column != nil {
			c := &cursor{Reader: column.Reader(), column: i}
			defer column.Close()
			defer c.Close()
			cursors = append(cursors, c)
		}
	}
	for row < end && ctx.Err() == nil {
		stop := min(end, row+2*batchRows)
		for _, c := range cursors {
			page, rows, err := c.Page(ctx, row)
			if err != nil {
				return g.named(err)
			}
			c.page, c.pageStart, stop = page, rows.From, min(stop, rows.To)
		}
		where := func(i int) string { return fmt.Sprintf("%s, row %d", g.name, g.first+row+int64(i)+1) }
		err := g.to.put(ctx, w, int(stop-row), where, func(first *firstFault) {
			for _, c := range cursors {
				c.view.View(c.page, int(row-c.pageStart), int(stop-c.pageStart))
				w.batch.Columns[g.positions[c.column]] = g.cast(w, c, g.first+row, first)
			}
		})
		if err != nil {
			return err
		}
		g.Progress.rows.Add(stop - row)
		g.Progress.done.Add(int64(g.share * float64(stop-row)))
		row = stop
	}
	return nil
}
