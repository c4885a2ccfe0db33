package parquet

import (
	"context"
	"errors"
	"fmt"

	"github.com/parquet-go/parquet-go/format"

	"github.com/tarnlake/tarn/internal/rowset"
	"github.com/tarnlake/tarn/internal/storage"
)

// maxPageRows bounds what one page, which is decoded whole, can make us allocate.
const maxPageRows = 1 << 26

// pages lists the data pages of a chunk that has rows.
func (c *Column) pages(ctx context.Context, k *chunk) ([]page, error) {
	return k.pages.get(func() ([]page, error) {
		list := c.pagesFromHeaders
		if k.meta.OffsetIndexOffset > 0 {
			list = c.pagesFromIndex
		}
		pages, err := list(ctx, k)
		if err != nil {
			return nil, err
		}
		next := k.rows.From
		for _, p := range pages {
			if p.rows.From != next || p.rows.Len() <= 0 || p.rows.Len() > maxPageRows {
				return nil, c.damaged(fmt.Errorf("a page claims rows %d to %d", p.rows.From, p.rows.To))
			}
			next = p.rows.To
		}
		if next != k.rows.To {
			return nil, c.damaged(errors.New("its pages do not add up to its row group"))
		}
		return pages, nil
	})
}

func (c *Column) pagesFromIndex(ctx context.Context, k *chunk) ([]page, error) {
	var index format.OffsetIndex
	if err := c.file.readIndex(ctx, k.meta.OffsetIndexOffset, k.meta.OffsetIndexLength, &index); err != nil {
		return nil, err
	}
	pages, end := make([]page, len(index.PageLocations)), k.rows.To
	for i := len(pages) - 1; i >= 0; i-- {
		location := index.PageLocations[i]
		pages[i].rows = rowset.Range{From: k.rows.From + location.FirstRowIndex, To: end}
		pages[i].bytes = storage.Range{Offset: location.Offset, Length: int64(location.CompressedPageSize)}
		end = pages[i].rows.From
	}
	return pages, nil
}

// pagesFromHeaders serves files without an offset index, by hopping from one page header to the next.
func (c *Column) pagesFromHeaders(ctx context.Context, k *chunk) ([]page, error) {
	whole := storage.Range{Offset: k.start(), Length: k.meta.MetaData.TotalCompressedSize}
	defer c.file.Prefetch(ctx, []storage.Range{whole})()
	var pages []page
	var scratch []byte
	var lists *Reader
	if c.nesting != nil && c.nesting.most.repetition > 0 {
		lists = new(Reader)
	}
	row, end := k.rows.From, whole.Offset+whole.Length
	for offset, window := whole.Offset, int64(256); offset < end && row < k.rows.To; {
		data, err := c.file.read(ctx, offset, min(window, end-offset), &scratch)
		if err != nil {
			return nil, err
		}
		var header format.PageHeader
		used, err := decodeThrift(data, &header)
		if err != nil && window < end-offset {
			window *= 8 // A header with statistics has no fixed size.
			continue
		}
		if err != nil || header.CompressedPageSize < 0 {
			return nil, c.damaged(fmt.Errorf("no page header at offset %d", offset))
		}
		bytes := storage.Range{Offset: offset, Length: int64(used) + int64(header.CompressedPageSize)}
		if rows := pageRows(&header); rows > 0 && lists != nil {
			if pages, err = c.addListPage(ctx, k, pages, bytes, lists); err != nil {
				return nil, err
			}
		} else if rows > 0 {
			pages = append(pages, page{rows: rowset.Range{From: row, To: row + rows}, bytes: bytes})
			row += rows
		}
		offset += bytes.Length
	}
	return pages, nil
}

// pageRows counts values and NULLs, which outnumber the rows of a list.
func pageRows(header *format.PageHeader) int64 {
	if header.Type == format.DataPageV2 {
		return int64(header.DataPageHeaderV2.V.NumValues)
	}
	return int64(header.DataPageHeader.V.NumValues)
}
