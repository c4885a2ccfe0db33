package vector

import (
	"math"
	"math/bits"
)

// SelectInterval writes to rows, which must be as long as values, the positions of the values that are among
// the count integers from start on, wrapping. rows may be the memory of values.
func SelectInterval[T Integer](rows []int32, values []T, start int64, count uint64) []int32 {
	n, done := 0, 0
	if rows = rows[:len(values)]; count == 0 {
		return rows[:0]
	}
	if head := forAssembly[int64](values); len(head) > 0 {
		n, done = selectInterval64(rows, head, uint64(start), count-1), len(head)
	} else if head := forAssembly[T](values); len(head) > 0 {
		if first, span, some := narrowInterval(start, count); some {
			n = selectInterval32(rows, AsBytes(head), first, span, len(AsBytes(head[:1])))
		}
		done = len(head)
	}
	for i, value := range values[done:] {
		rows[n] = int32(done + i)
		n += Bit(uint64(int64(value)-start) < count)
	}
	return rows[:n]
}

// narrowInterval returns the 32-bit integers in a wrapping interval of 64-bit ones: first, and span more after it.
func narrowInterval(start int64, count uint64) (first, span uint32, some bool) {
	// Counted from the lowest 32-bit integer, they are those up to MaxUint32.
	from := uint64(start - math.MinInt32)
	to := from + (count - 1)
	if from > math.MaxUint32 {
		if to >= from {
			return 0, 0, false
		}
		from = 0
	} else if to < from {
		return uint32(start), uint32(to - from), true // It leaves at the top and comes back at the bottom.
	}
	return uint32(from) + 1<<31, uint32(min(to, math.MaxUint32) - from), true
}

// fewMarks is how many bits fit in a register.
const fewMarks = 256

// SelectMarked writes to rows, which must be as long as codes, the positions of the codes whose mark is 1.
func SelectMarked(rows, codes []int32, marks []int32) []int32 {
	var few [fewMarks / 32]uint32
	head := forAssembly[int32](codes)
	if len(head) == 0 || len(marks) > min(fewMarks, len(head)) {
		Gather(rows, marks, codes)
		return SelectInterval(rows, rows[:len(codes)], 1, 1)
	}
	for i, mark := range marks {
		few[i/32] |= uint32(mark) << (i % 32)
	}
	n := selectFewMarks(rows[:len(head)], head, &few)
	for i := len(head); i < len(codes); i++ {
		rows[n] = int32(i)
		n += int(marks[codes[i]])
	}
	return rows[:n]
}

// EntryFilter runs a test that cannot fail once per dictionary entry instead of once per row.
type EntryFilter struct {
	dictID uint64
	seen   int // Rows met with this dictionary: a large one is tested only once they have paid for it.
	marks  []int32
	many   *IntegerSet // Stands in for the marks of a large dictionary, as bits stay in the processor's cache.
	flat   Vector
	rows   []int32
	merged []int32
}

// Select returns the rows of v that pass, in order. test selects from a flat vector, ignoring its NULLs;
// nullsPass decides those. The result is valid until the next call.
func (f *EntryFilter) Select(v *Vector, nullsPass bool, test func(flat *Vector) []int32) []int32 {
	var rows []int32
	if v.Dict != nil && f.mark(v, test) {
		f.rows = Resize(f.rows, v.Len)
		if f.many != nil {
			rows = selectMembers(f.many, f.rows, v.Codes())
		} else {
			rows = SelectMarked(f.rows, v.Codes(), f.marks)
		}
	} else {
		rows = test(v.Flat(&f.flat))
	}
	if v.Nulls == nil {
		return rows
	}
	f.merged = Resize(f.merged, v.Len)
	n := 0
	if !nullsPass {
		for _, row := range rows {
			f.merged[n] = row
			n += Bit(!v.Nulls[row])
		}
		return f.merged[:n]
	}
	for i, null := range v.Nulls {
		passed := len(rows) > 0 && int(rows[0]) == i
		rows = rows[Bit(passed):]
		f.merged[n] = int32(i)
		n += Bit(passed || null)
	}
	return f.merged[:n]
}

func (f *EntryFilter) mark(v *Vector, test func(flat *Vector) []int32) bool {
	if v.Dict.ID == 0 || v.Dict.ID != f.dictID {
		f.dictID, f.seen, f.marks, f.many = v.Dict.ID, 0, f.marks[:0], nil
	}
	if f.seen += v.Len; len(f.marks) > 0 || f.many != nil {
		return true
	}
	switch {
	case 4*f.seen < v.Dict.Len:
		return false
	case accelerated && v.Dict.Len > fewMarks && v.Dict.ID != 0:
		f.many = NewIntegerSet(0, int64(v.Dict.Len-1))
		for _, entry := range test(v.Dict) {
			f.many.words[entry>>6] |= 1 << (entry & 63)
		}
	default:
		f.marks = Resize(f.marks, v.Dict.Len)
		clear(f.marks)
		for _, entry := range test(v.Dict) {
			f.marks[entry] = 1
		}
	}
	return true
}

// SelectBits writes to rows, which must have room for 64, first plus the position of each set bit, and counts them.
func SelectBits(rows []int32, word uint64, first int32) int {
	if accelerated {
		return selectBits(rows[:64], word, first)
	}
	count := bits.OnesCount64(word)
	for i := range rows[:count] {
		rows[i] = first + int32(bits.TrailingZeros64(word))
		word &= word - 1
	}
	return count
}
