//go:build !amd64

package orc

var accelerated = false

func smallDecimals([]int64, []byte, []int8, int, *[8]int32) (values, bytes int) { panic("unreachable") }
