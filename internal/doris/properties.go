package doris

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/tarnlake/tarn/snapshot"
)

// The properties of Doris that are kept under their own names.
const (
	GroupOption      = "colocate_with"
	ReplicasOption   = "replication_num"
	AllocationOption = "replication_allocation"
)

const (
	defaultReplicas = 3
	maxReplicas     = 1<<15 - 1
)

// Replicas returns the number of copies that a table's or a partition's properties ask for, or 0 if they do not say.
// Tarn keeps one copy, whatever the number.
func Replicas(properties snapshot.Options) (int, error) {
	total := 0
	if text, ok := properties[AllocationOption]; ok {
		for item := range strings.SplitSeq(text, ",") {
			tag, count, _ := strings.Cut(item, ":")
			n, err := strconv.Atoi(strings.TrimSpace(count))
			if err != nil || n < 1 || n > maxReplicas || !strings.HasPrefix(strings.TrimSpace(tag), "tag.location.") {
				return 0, fmt.Errorf(`the option '%s' must look like "tag.location.default: 1", not %.60q`, AllocationOption, text)
			}
			total += n
		}
	}
	if text, ok := properties[ReplicasOption]; ok {
		n := properties.Int(ReplicasOption, 0)
		if n < 1 || n > maxReplicas {
			return 0, fmt.Errorf("the option '%s' must be a number from 1 to %d, not %.60q", ReplicasOption, maxReplicas, text)
		} else if total != 0 && total != n {
			return 0, fmt.Errorf("the options '%s' and '%s' disagree", ReplicasOption, AllocationOption)
		}
		total = n
	}
	return total, nil
}

// TableReplicas is [Replicas] with Doris's default.
func TableReplicas(schema *snapshot.Schema) int {
	if n, _ := Replicas(schema.Options); n > 0 {
		return n
	}
	return defaultReplicas
}
