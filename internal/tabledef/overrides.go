package tabledef

import (
	"maps"
	"slices"

	"github.com/tarnlake/tarn/snapshot"
)

// CheckOverrides checks the values of options that are used but not stored. It returns what the user should be told.
func CheckOverrides(options map[string]string) (notices []string, err error) {
	d := &Draft{Schema: &snapshot.Schema{Options: options}}
	for _, key := range slices.Sorted(maps.Keys(options)) {
		if err := d.checkValue(key); err != nil {
			return nil, err
		}
	}
	return d.Notices, nil
}
