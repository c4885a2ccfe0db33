package datafile

import (
	"context"
	"slices"

	"github.com/tarnlake/tarn/snapshot"
)

// AdmitExternal lets s follow external paths into the rest of the warehouse, and to where earlier schemas put files.
// It must be called before any file is read.
func (s *Source) AdmitExternal(ctx context.Context, entries []*snapshot.Entry) error {
	isRefused := func(e *snapshot.Entry) bool {
		var dataErr, vectorErr error
		if e.File.ExternalPath != "" {
			_, dataErr = s.layout.DataFile(e)
		}
		if e.Deletions != nil && e.Deletions.ExternalPath != "" {
			_, vectorErr = s.layout.DeletionFile(e)
		}
		return dataErr != nil || vectorErr != nil
	}
	if !slices.ContainsFunc(entries, isRefused) {
		return nil
	}
	ids, err := s.branch.IDs(ctx, snapshot.Schemas)
	if err != nil {
		return err
	}
	schemas, err := snapshot.Gather(ctx, s.branch, ids, s.branch.Schema)
	if err == nil {
		s.layout.Admit(schemas)
	}
	return err
}
