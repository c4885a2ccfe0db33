package vector

import "unsafe"

// Gather sets dst[i] to src[rows[i]].
func Gather[T any](dst, src []T, rows []int32) {
	const group = 8
	var zero T
	dst = dst[:len(rows)]
	// Values this small hold no pointers where there is assembly.
	if size := int(unsafe.Sizeof(zero)); accelerated && (size == 1 || size == 2 || size == 4) && isDense(rows) {
		for len(rows) >= group {
			to, from := unsafe.Pointer(unsafe.SliceData(dst)), unsafe.Pointer(unsafe.SliceData(src))
			done := gatherNear(to, from, len(src), rows[:len(rows)&^(group-1)], size)
			next := min(done+group, len(rows))
			gatherEach(dst[done:next], src, rows[done:next])
			dst, rows = dst[next:], rows[next:]
		}
	}
	gatherEach(dst, src, rows)
}

// isDense guesses whether rows are in order with few gaps, as a filter that passes most of them leaves them.
func isDense(rows []int32) bool {
	const fewest = 32
	if len(rows) < fewest {
		return false
	}
	span := int(rows[len(rows)-1] - rows[0])
	return span >= fewest && 2*span <= 3*len(rows) && uint32(rows[7]-rows[0]) < 16 && uint32(rows[15]-rows[8]) < 16
}

func gatherEach[T any](dst, src []T, rows []int32) {
	for dst = dst[:len(rows)]; len(rows) >= 4 && len(dst) >= 4; dst, rows = dst[4:], rows[4:] {
		dst[0], dst[1], dst[2], dst[3] = src[rows[0]], src[rows[1]], src[rows[2]], src[rows[3]]
	}
	for i, row := range rows {
		dst[i] = src[row]
	}
}
