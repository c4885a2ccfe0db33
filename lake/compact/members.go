package compact

import (
	"slices"

	"github.com/tarnlake/tarn/internal/datafile"
	"github.com/tarnlake/tarn/internal/vector"
	"github.com/tarnlake/tarn/lsm/engine"
)

// member is one of a key's records.
type member struct {
	record int32
	file   *datafile.File
	row    int64
}

// pickWinners makes a group of each key's last record, so that the others need not be read.
func (f *folder) pickWinners(from step, keys *engine.Groups) {
	f.groups.Order, f.groups.Ends = vector.Resize(f.groups.Order, keys.Len()), vector.Sequence(f.groups.Ends, 1, keys.Len())
	start, lookup := int32(0), f.table.engine.Lookup
	for g, end := range keys.Ends {
		if f.groups.Order[g] = keys.Order[end-1]; lookup && end-start > 1 {
			f.members = f.members[:0]
			for _, record := range keys.Order[start:end] {
				file, row := from.Origin(record)
				f.members = append(f.members, member{record, file, row})
			}
			f.markReplaced()
			f.dropIncluded()
			f.groups.Order[g] = f.members[len(f.members)-1].record
		}
		start = end
	}
}

// addKey makes a group of those of a key's records that count. They have two numbers: in the step, and in in.
func (f *folder) addKey(from step, in *engine.Records, records, numbers []int32) {
	f.members = f.members[:0]
	picked, firstRow := false, f.table.engine.Name == engine.FirstRow
	for i, record := range records {
		file, row := from.Origin(record)
		if f.isDeeper(file) || !f.leavesOut(in, numbers[i]) {
			f.members, picked = append(f.members, member{numbers[i], file, row}), picked || !f.isDeeper(file)
		}
	}
	if !picked {
		return
	}
	if f.markReplaced(); f.table.expiry != nil && !firstRow {
		f.members = slices.DeleteFunc(f.members, func(m member) bool { return f.isDeeper(m.file) && f.table.expiry.takes(in.Values, m.record) })
	}
	before := f.known()
	if f.table.engine.Lookup {
		if old := f.shallowest(); firstRow && old.file != nil && f.isDeeper(old.file) {
			return
		}
		f.dropIncluded()
	}
	for _, m := range f.members {
		f.groups.Order = append(f.groups.Order, m.record)
	}
	f.groups.Ends, f.before = append(f.groups.Ends, int32(len(f.groups.Order))), append(f.before, before)
}

// leavesOut reports whether a picked record is treated as if it had never been written.
func (f *folder) leavesOut(in *engine.Records, record int32) bool {
	return f.task.rewrites && f.table.expiry.takes(in.Values, record)
}

// markReplaced deletes the deeper members, even one that wins: the result takes its place.
func (f *folder) markReplaced() {
	for _, m := range f.members {
		if f.table.vectors && f.isDeeper(m.file) {
			f.marks.of(m.file.DataFile).Add(uint32(m.row))
		}
	}
}

// shallowest returns the first member above level 0, by level. In a lookup table, it includes the deeper ones.
func (f *folder) shallowest() member {
	old := member{record: none}
	for _, m := range f.members {
		if m.file.Level > 0 && (old.file == nil || m.file.Level < old.file.Level) {
			old = m
		}
	}
	return old
}

func (f *folder) dropIncluded() {
	if len(f.members) == 1 {
		return
	}
	old := f.shallowest()
	if f.table.engine.Name == engine.FirstRow {
		f.members = slices.DeleteFunc(f.members, func(m member) bool { return f.isDeeper(m.file) })
		return
	}
	f.members = slices.DeleteFunc(f.members, func(m member) bool { return m.file.Level > 0 && m != old })
}

// known returns the member that readers of the changelog have seen, none, or unchanged if there is no news for them.
func (f *folder) known() int32 {
	news, before := false, int32(none)
	if f.table.producer == fullProducer {
		for _, m := range f.members {
			if m.file.Level == f.task.plan.Level {
				before = m.record
			} else {
				news = true
			}
		}
	} else {
		before = f.shallowest().record
		news = slices.ContainsFunc(f.members, func(m member) bool { return m.file.Level == 0 })
	}
	if !news || f.table.engine.Name == engine.FirstRow && before != none {
		return unchanged
	}
	return before
}
