package vector

// Bounds returns the least and the greatest of values, which must not be empty.
func Bounds[T Integer](values []T) (least, most T) {
	least, most = values[0], values[0]
	for _, value := range values {
		least, most = min(least, value), max(most, value)
	}
	return least, most
}
