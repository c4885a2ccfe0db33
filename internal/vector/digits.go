package vector

import "math"

// AppendDigits appends a digit in base count to each of numbers: its value less low. A number that reaches limit,
// or whose value is no such digit, becomes limit.
func AppendDigits(numbers []uint64, values []int64, low int64, count, limit uint64) {
	values = values[:len(numbers)]
	if head := forAssembly[int64](values); len(head) > 0 && limit <= math.MaxInt32 {
		appendDigits(numbers, head, low, count, limit)
		numbers, values = numbers[len(head):], values[len(head):]
	}
	for i, value := range values {
		digit := uint64(value - low)
		if digit >= count {
			digit = limit
		}
		numbers[i] = min(numbers[i]*count+digit, limit)
	}
}
