package sorter

import "math/bits"

type entry struct {
	word uint64
	row  int32
}

const (
	insertionLimit = 24
	digitBits      = 8
)

// sortEntries sorts by word, most significant digit first, keeping the order of equal words. Past the first limit
// entries, only those that equal the last of these are sure to be in place.
func sortEntries(entries, spare []entry, limit int) {
	if len(entries) <= insertionLimit {
		insertionSort(entries)
		return
	}
	low, high, sorted := survey(entries)
	if sorted {
		return
	}
	width := min(digitBits, bits.Len(uint(len(entries)))-1)
	shift := uint(max(bits.Len64(high-low)-width, 0)) & 63
	var next [1 << digitBits]int32
	for _, e := range entries {
		next[uint8((e.word-low)>>shift)]++
	}
	digits, start := next[:(high-low)>>shift+1], int32(0)
	for digit, count := range digits {
		digits[digit], start = start, start+count
	}
	for _, e := range entries {
		digit := uint8((e.word - low) >> shift)
		spare[next[digit]] = e
		next[digit]++
	}
	copy(entries, spare)
	from := 0
	for _, end := range digits {
		if shift == 0 || from >= limit {
			return
		}
		if int(end)-from > 1 {
			sortEntries(entries[from:end], spare, limit-from)
		}
		from = int(end)
	}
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
