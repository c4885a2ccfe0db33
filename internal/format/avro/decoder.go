package avro

import (
	"encoding/binary"
	"errors"
)

var errDamaged = errors.New("the Avro file is truncated or damaged")

// decoder reads Avro's binary encoding. After a failure it is at the end of its data, and returns zeros.
type decoder struct {
	data   []byte
	pos    int
	failed bool
	misfit bool // A value was well-formed, but too large for its type.
}

func (d *decoder) fail() { d.failed, d.pos = true, len(d.data) }

func (d *decoder) long() int64 {
	if d.pos < len(d.data) {
		if c := d.data[d.pos]; c < 0x80 {
			d.pos++
			return int64(c>>1) ^ -int64(c&1)
		}
	}
	n, size := binary.Varint(d.data[d.pos:])
	if size <= 0 {
		d.fail()
		return 0
	}
	d.pos += size
	return n
}

func (d *decoder) take(n int64) []byte {
	if uint64(n) > uint64(len(d.data)-d.pos) {
		d.fail()
		return nil
	}
	d.pos += int(n)
	return d.data[d.pos-int(n) : d.pos : d.pos]
}

func (d *decoder) bytes() []byte { return d.take(d.long()) }

// present reads the union around a nullable value, and reports whether the value follows.
func (d *decoder) present(nullBranch int64) bool {
	if nullBranch == notNullable {
		return true
	}
	if d.pos == len(d.data) || d.data[d.pos]&^2 != 0 {
		d.failed = true
		return false
	}
	d.pos++
	return int64(d.data[d.pos-1]>>1) != nullBranch
}

// run returns the length of the next run of an array's or map's items, or zero at the end.
func (d *decoder) run() int {
	count := d.long()
	if count < 0 {
		count = -count
		d.long() // The size in bytes.
	}
	if d.failed || uint64(count) > uint64(len(d.data)-d.pos) {
		d.fail()
		return 0
	}
	return int(count)
}

func (d *decoder) items(read func()) {
	for count := d.run(); count > 0; count = d.run() {
		for ; count > 0 && !d.failed; count-- {
			read()
		}
	}
}

// skip passes over a value whose union, if any, has been read.
func (d *decoder) skip(s *schema) {
	switch s.kind {
	case longKind:
		d.long()
	case bytesKind:
		d.bytes()
	case fixedKind:
		d.take(s.size)
	case recordKind:
		for _, member := range s.members {
			if !d.failed && d.present(member.nullBranch) {
				d.skip(member)
			}
		}
	default:
		d.skipItems(s)
	}
}

func (d *decoder) skipItems(s *schema) (total int) {
	item := s.members[0]
	for count := d.run(); count > 0; count = d.run() {
		total += count
		for ; count > 0 && !d.failed; count-- {
			if s.kind == mapKind {
				d.bytes()
			}
			switch {
			case !d.present(item.nullBranch):
			case item.kind == longKind && d.pos < len(d.data) && d.data[d.pos] < 0x80:
				d.pos++ // Most of a manifest's values are small null counts.
			default:
				d.skip(item)
			}
		}
	}
	return total
}
