package exec

import (
	"context"

	"github.com/tarnlake/tarn/internal/cache"
)

// rereadShare is the most of a statement's budget that the pages which several of its scans read may take.
const rereadShare = 8

// sharingPages returns a context in which a scan keeps the columns that others read too, until the statement ends.
// A process that has a cache needs none of this.
func (s *scanOperator) sharingPages(ctx context.Context) context.Context {
	if len(s.node.Reread) == 0 || s.Budget == nil || cache.From(ctx) != nil || s.node.RereadBytes > s.Budget.Limit()/rereadShare {
		return ctx
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.pages == nil {
		share, held := s.Budget.Share("the columns that several scans read"), int64(0)
		share.Resize(&held, s.node.RereadBytes)
		s.cleanups = append(s.cleanups, share.Release)
		s.pages = cache.New(func() int64 { return min(held, share.Room()) })
	}
	return cache.WithColumns(ctx, s.pages, s.node.Reread)
}
