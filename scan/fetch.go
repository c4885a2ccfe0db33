package scan

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/tarnlake/tarn/internal/datafile"
	"github.com/tarnlake/tarn/internal/fault"
	"github.com/tarnlake/tarn/internal/rowset"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
)

const (
	rowBits = 32
	// remoteFetches is how many columns of files are waited for at once on an object store.
	remoteFetches = 64
)

// rowID packs a file's number in the plan, and a row of it.
func rowID(file int, row int64) int64 { return int64(file)<<rowBits | row }

// CanFetch reports whether every row has a [RowID]. A row that is derived, or folded from several records, has none.
func (p *Plan) CanFetch() bool {
	return p.derived == nil && !slices.ContainsFunc(p.files, plannedFile.folds)
}

// Fetch reads fields of the rows that a vector of [RowID] names, in its order, into memory of their own.
// A NULL gives NULLs.
func (p *Plan) Fetch(ctx context.Context, rowIDs *vector.Vector, fields []int, threads int) ([]*vector.Vector, error) {
	if err := p.table.checkFields(fields); err != nil {
		return nil, err
	}
	var distinct []int64
	for i := range rowIDs.Len {
		if !rowIDs.IsNull(i) {
			distinct = append(distinct, int64(rowIDs.IntAt(i).Lo))
		}
	}
	slices.Sort(distinct)
	distinct = slices.Compact(distinct)
	pieces, err := p.fetchSorted(ctx, distinct, fields, threads)
	if err != nil {
		return nil, err
	}
	order := make([]int32, rowIDs.Len)
	for i := range order {
		at := len(distinct)
		if !rowIDs.IsNull(i) {
			at, _ = slices.BinarySearch(distinct, int64(rowIDs.IntAt(i).Lo))
		}
		order[i] = int32(at)
	}
	columns := vector.NewVectors(len(fields))
	for i, field := range fields {
		var all, scratch vector.Vector
		for _, piece := range pieces {
			all.Append(piece[i], &scratch)
		}
		if rowIDs.Nulls != nil || len(pieces) == 0 {
			all.Append(vector.FromValues(p.table.Schema().Fields[field].Type, types.Value{}), &scratch)
		}
		columns[i].Take(&all, order)
	}
	return columns, nil
}

// fetchSorted returns, for each file in turn, a vector of each field.
func (p *Plan) fetchSorted(ctx context.Context, ids []int64, fields []int, threads int) ([][]*vector.Vector, error) {
	group, ctx := errgroup.WithContext(ctx)
	if group.SetLimit(max(threads, 1)); p.table.path.Remote() {
		group.SetLimit(remoteFetches)
	}
	var pieces [][]*vector.Vector
	for len(ids) > 0 {
		number := int(ids[0] >> rowBits)
		var rows rowset.Set
		for ; len(ids) > 0 && int(ids[0]>>rowBits) == number; ids = ids[1:] {
			row := ids[0] - rowID(number, 0)
			rows = rows.Add(rowset.Range{From: row, To: row + 1})
		}
		p.tally.decoded.Add(rows.Len())
		piece, shared := vector.NewVectors(len(fields)), p.files[number].Open()
		for i, field := range fields {
			h := shared.Open()
			group.Go(func() (err error) {
				defer h.Close()
				defer fault.Recover(&err)
				return fetchColumn(ctx, h, field, rows, piece[i])
			})
		}
		shared.Close()
		pieces = append(pieces, piece)
	}
	return pieces, group.Wait()
}

func fetchColumn(ctx context.Context, h *datafile.Handle, field int, rows rowset.Set, into *vector.Vector) error {
	defer h.Prefetch(ctx, []int{field}, rows)()
	var cursor datafile.Cursor
	var scratch vector.Vector
	cursor.Attach(h, field)
	defer cursor.Detach()
	for _, r := range rows {
		v, err := cursor.Read(ctx, r, nil)
		if err != nil {
			return err
		}
		into.Append(v, &scratch)
	}
	return nil
}
