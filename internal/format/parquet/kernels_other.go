//go:build !amd64

package parquet

func decodeShortRuns([]int32, []byte, uint) (filled, used int) { return 0, 0 }

func spreadGroups([]int32, []int32, []bool) (filled, used int) { return 0, 0 }
