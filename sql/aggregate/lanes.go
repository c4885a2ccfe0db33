package aggregate

const (
	laneGroups      = 256 // They are numbered by a byte, which needs no bounds check.
	lanePadding     = 24  // Keeps the lanes of a group from sharing a set of the processor's cache.
	minRowsPerGroup = 8
)

// lanes holds four sums per group, which rows take in turn. With one, each addition would wait for the last one to
// the same group.
type lanes [4][laneGroups + lanePadding]int64

// drain returns a group's sum, and clears it.
func (l *lanes) drain(group int) (sum int64) {
	for i := range l {
		sum, l[i][group] = sum+l[i][group], 0
	}
	return sum
}

func addToLanes[T int32 | int64](l *lanes, groups []int32, values []T) {
	i, values := 0, values[:len(groups)]
	for ; i < len(groups)-3; i += 4 {
		l[0][uint8(groups[i])] += int64(values[i])
		l[1][uint8(groups[i+1])] += int64(values[i+1])
		l[2][uint8(groups[i+2])] += int64(values[i+2])
		l[3][uint8(groups[i+3])] += int64(values[i+3])
	}
	for ; i < len(groups); i++ {
		l[0][uint8(groups[i])] += int64(values[i])
	}
}

func addPickedToLanes[T int32 | int64](l *lanes, groups []int32, values []T, codes []int32) {
	i, codes := 0, codes[:len(groups)]
	for ; i < len(groups)-3; i += 4 {
		l[0][uint8(groups[i])] += int64(values[codes[i]])
		l[1][uint8(groups[i+1])] += int64(values[codes[i+1]])
		l[2][uint8(groups[i+2])] += int64(values[codes[i+2]])
		l[3][uint8(groups[i+3])] += int64(values[codes[i+3]])
	}
	for ; i < len(groups); i++ {
		l[0][uint8(groups[i])] += int64(values[codes[i]])
	}
}
