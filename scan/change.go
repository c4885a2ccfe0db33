package scan

import (
	"github.com/tarnlake/tarn/internal/predicate"
	"github.com/tarnlake/tarn/internal/storage"
	"github.com/tarnlake/tarn/snapshot"
)

// At returns a snapshot, which may be nil, of the main branch as a writer must see it: with the records at level 0
// that readers are shown only after a compaction. It has only the rows that a predicate accepts.
func At(path storage.Path, name string, schema *snapshot.Schema, at *snapshot.Snapshot, within predicate.Predicate) *Table {
	main := &state{branch: snapshot.Main(path), stored: schema, schema: schema, snapshot: at}
	return &Table{name: name, path: path, main: main, unsettled: true, within: within}
}

// Locate returns the name of the file that holds the row with a [RowID], and the row's number in it.
func (p *Plan) Locate(id int64) (file string, row int64) {
	return p.files[id>>rowBits].Name, id & (1<<rowBits - 1)
}

// Entries returns the entries of the planned files.
func (p *Plan) Entries() []*snapshot.Entry {
	entries := make([]*snapshot.Entry, len(p.files))
	for i, file := range p.files {
		entries[i] = file.Entry()
	}
	return entries
}
