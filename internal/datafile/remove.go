package datafile

import (
	"context"
	"errors"

	"github.com/tarnlake/tarn/snapshot"
)

// Remove deletes files that were never committed, with their extra files, even if ctx has ended.
func Remove(ctx context.Context, layout *snapshot.Layout, entries []*snapshot.Entry) error {
	ctx = context.WithoutCancel(ctx)
	var failures []error
	for _, entry := range entries {
		for _, name := range append([]string{entry.File.Name}, entry.File.ExtraFiles...) {
			path, err := layout.ExtraFile(entry, name)
			if err == nil {
				err = path.Remove(ctx)
			}
			failures = append(failures, err)
		}
	}
	return errors.Join(failures...)
}
