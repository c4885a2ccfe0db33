package parquet

// RowBytes returns what a row of a top-level column takes before compression, on average in its widest row group.
func (f *File) RowBytes(name string) (size int64) {
	found, ok := f.leaves[name]
	if !ok {
		return 0
	}
	for g := range f.meta.RowGroups {
		group, total := &f.meta.RowGroups[g], int64(0)
		for c := found.chunk; c < len(group.Columns); c++ {
			meta := &group.Columns[c].MetaData
			if c > found.chunk && (len(meta.PathInSchema) == 0 || meta.PathInSchema[0] != name) {
				break
			}
			// However well they are packed, the elements of lists take memory once decoded.
			total += meta.TotalUncompressedSize + 8*max(meta.NumValues-group.NumRows, 0)
		}
		if group.NumRows > 0 {
			size = max(size, total/group.NumRows)
		}
	}
	return size
}
