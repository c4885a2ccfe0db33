package parquet

// RowBytes returns what a row of a top-level column takes before compression, on average in its widest row group.
func (f *File) RowBytes(name string) (size int64) {
	found, ok := f.leaves[name]
	if !ok || !found.element.Type.Valid {
		return 0
	}
	for g := range f.meta.RowGroups {
		if group := &f.meta.RowGroups[g]; group.NumRows > 0 {
			size = max(size, group.Columns[found.chunk].MetaData.TotalUncompressedSize/group.NumRows)
		}
	}
	return size
}
