package fileindex

import (
	"maps"
	"slices"
	"unicode/utf16"
)

// Member describes one index of a container.
type Member struct {
	Column, Kind string
	Size         int64
	Empty        bool // It was given no value.
}

// Members lists the indexes, of known kinds or not, by column and kind.
func (x *Index) Members() (members []Member) {
	for _, column := range slices.Sorted(maps.Keys(x.columns)) {
		for _, kind := range slices.Sorted(maps.Keys(x.columns[column])) {
			e := x.columns[column][kind]
			members = append(members, Member{Column: plainName(column), Kind: kind, Size: e.size, Empty: e.start == noValues})
		}
	}
	return members
}

// plainName undoes storedName.
func plainName(stored string) string {
	var units []uint16
	for _, c := range []byte(stored) {
		switch last := len(units) - 1; {
		case c < 0x80:
			units = append(units, uint16(c))
		case c >= 0xC0:
			units = append(units, uint16(c&0x1F))
		case last >= 0:
			units[last] = units[last]<<6 | uint16(c&0x3F)
		}
	}
	return string(utf16.Decode(units))
}
