package datafile

import (
	"context"
	"math"
	"slices"

	"github.com/tarnlake/tarn/internal/rowset"
	"github.com/tarnlake/tarn/internal/types"
)

const interleavedPageRows = 16384

// Interleaving says which row of which file each row of their merge is. Once finished it never changes.
type Interleaving struct {
	Rows  int64
	pages []*interleavedPage
}

type interleavedPage struct {
	rows        rowset.Range
	first, last []types.Value // Keys.
	strands     []strand
	from        []uint8 // The strand of each row.
}

// strand is the rows that a page takes from one file.
type strand struct {
	file   int
	window rowset.Range
	rows   []int32 // Counted from the window's start.
}

// InterleavingBytes is about the memory that each row takes.
const InterleavingBytes = 6

// Add appends a row of a file, which is known by its number. A file's rows come in their order.
func (in *Interleaving) Add(file int, row int64) {
	var page *interleavedPage
	if len(in.pages) > 0 {
		page = in.pages[len(in.pages)-1]
	}
	if page == nil || len(page.from) == interleavedPageRows || !page.add(file, row) {
		page = &interleavedPage{rows: rowset.Range{From: in.Rows}, from: make([]uint8, 0, interleavedPageRows)}
		in.pages = append(in.pages, page)
		page.add(file, row)
	}
	in.Rows++
	page.rows.To = in.Rows
}

func (p *interleavedPage) add(file int, row int64) bool {
	at := 0
	for at < len(p.strands) && p.strands[at].file != file {
		at++
	}
	if at == len(p.strands) {
		if at > math.MaxUint8 {
			return false
		}
		p.strands = append(p.strands, strand{file: file, window: rowset.Range{From: row}})
	}
	s := &p.strands[at]
	if row-s.window.From >= math.MaxInt32 {
		return false
	}
	s.rows, s.window.To, p.from = append(s.rows, int32(row-s.window.From)), row+1, append(p.from, uint8(at))
	return true
}

// Finish reads the keys at the ends of each page.
func (in *Interleaving) Finish(ctx context.Context, files []*File) (err error) {
	var keys Keys
	keyAt := func(file int, row int64) (key []types.Value) {
		h := files[file].Open()
		defer h.Close()
		keys.Attach(h)
		defer keys.Detach()
		for i := 0; i < len(keys.Cursors) && err == nil; i++ {
			v, readErr := keys.Cursors[i].Read(ctx, rowset.Range{From: row, To: row + 1}, nil)
			if err = readErr; err == nil {
				key = append(key, v.Value(0))
			}
		}
		return key
	}
	for _, page := range in.pages {
		first, last := page.strands[0], page.strands[page.from[len(page.from)-1]]
		page.first, page.last = keyAt(first.file, first.window.From), keyAt(last.file, last.window.To-1)
		for i := range page.strands {
			page.strands[i].rows = slices.Clone(page.strands[i].rows)
		}
	}
	return err
}
