package datafile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/snapshot"
)

// evolvedFiles joins the entries that hold different columns of the same row ids into one file each.
func (s *Source) evolvedFiles(entries []*snapshot.Entry, partition []types.Value) ([]*File, error) {
	entries = slices.DeleteFunc(slices.Clone(entries), holdsPayloads)
	slices.SortFunc(entries, func(a, b *snapshot.Entry) int {
		return cmp.Or(cmp.Compare(firstRowID(a), firstRowID(b)),
			cmp.Compare(b.File.MaxSequence, a.File.MaxSequence), cmp.Compare(b.File.Name, a.File.Name))
	})
	var files []*File
	for len(entries) > 0 {
		first, rows, n := firstRowID(entries[0]), entries[0].File.Rows, 1
		for ; first >= 0 && n < len(entries) && firstRowID(entries[n]) < first+rows; n++ {
			if firstRowID(entries[n]) != first || entries[n].File.Rows != rows {
				return nil, fmt.Errorf("the files %s and %s share only some of their row ids", entries[0].File.Name, entries[n].File.Name)
			}
		}
		file := new(File)
		if err := s.describe(file, make([]part, n), entries[:n], partition); err != nil {
			return nil, err
		}
		files, entries = append(files, file), entries[n:]
	}
	return files, nil
}

func firstRowID(e *snapshot.Entry) int64 {
	if e.File.FirstRowID == nil {
		return -1
	}
	return *e.File.FirstRowID
}

// holdsPayloads recognises the files of BLOB and VECTOR columns, which add no rows.
func holdsPayloads(e *snapshot.Entry) bool {
	name := e.File.Name
	return strings.HasSuffix(name, ".blob") || strings.HasSuffix(name, ".video") || strings.Contains(name, ".vector.")
}
