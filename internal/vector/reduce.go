package vector

// Bounds returns the least and the greatest of values, which must not be empty.
func Bounds[T Integer](values []T) (least, most T) {
	least, most = values[0], values[0]
	if head := forAssembly[int32](values); len(head) > 0 {
		low, high := bounds32(head)
		least, most, values = T(low), T(high), values[len(head):]
	} else if head := forAssembly[int64](values); len(head) > 0 {
		low, high := bounds64(head)
		least, most, values = T(low), T(high), values[len(head):]
	}
	for _, value := range values {
		least, most = min(least, value), max(most, value)
	}
	return least, most
}

// Sum adds values, wrapping.
func Sum(values []int64) (sum int64) {
	if head := forAssembly[int64](values); len(head) > 0 {
		sum, values = sum64(head), values[len(head):]
	}
	for _, value := range values {
		sum += value
	}
	return sum
}
