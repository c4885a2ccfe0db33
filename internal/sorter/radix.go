package sorter

import "math/bits"

type entry struct {
	word uint64
	row  int32
}

const (
	insertionLimit = 24
	digitBits      = 8
	// maxPasses is the most digits for which a pass over all entries per digit beats splitting them.
	maxPasses = 4
)

// sortEntries sorts by word, keeping the order of equal words. Past the first limit entries, only those that equal
// the last of these are sure to be in place.
func sortEntries(entries, spare []entry, limit int) {
	if len(entries) <= insertionLimit {
		insertionSort(entries)
		return
	}
	low, high, sorted := survey(entries)
	if sorted {
		return
	}
	spare, length := spare[:len(entries)], bits.Len64(high-low)
	if length <= maxPasses*digitBits && len(entries) >= 1<<digitBits && limit >= len(entries) {
		from, to := entries, spare
		for shift := 0; shift < length; shift += digitBits {
			distribute(to, from, low, uint(shift), 1<<digitBits)
			from, to = to, from
		}
		copy(entries, from)
		return
	}
	shift := uint(max(length-min(digitBits, bits.Len(uint(len(entries)))-1), 0))
	digits := int((high-low)>>shift) + 1
	ends := distribute(spare, entries, low, shift, digits)
	copy(entries, spare)
	for digit, from := 0, 0; digit < digits && from < limit && shift > 0; digit++ {
		sortEntries(entries[from:ends[digit]], spare, limit-from)
		from = int(ends[digit])
	}
}

// distribute copies entries in the order of one digit of their distance from low, and returns where each digit ends.
func distribute(to, from []entry, low uint64, shift uint, digits int) (next [1 << digitBits]int32) {
	shift &= 63
	for _, e := range from {
		next[uint8((e.word-low)>>shift)]++
	}
	start := int32(0)
	for digit, count := range next[:digits] {
		next[digit], start = start, start+count
	}
	for _, e := range from {
		digit := uint8((e.word - low) >> shift)
		to[next[digit]] = e
		next[digit]++
	}
	return next
}

func survey(entries []entry) (low, high uint64, sorted bool) {
	low, high = entries[0].word, entries[0].word
	var behind uint64
	for _, e := range entries {
		low, high = min(low, e.word), max(high, e.word)
		behind |= high ^ e.word
	}
	return low, high, behind == 0
}

func insertionSort(entries []entry) {
	for i := 1; i < len(entries); i++ {
		e, at := entries[i], i
		for ; at > 0 && entries[at-1].word > e.word; at-- {
			entries[at] = entries[at-1]
		}
		entries[at] = e
	}
}
