package exec

import (
	"context"

	"github.com/tarnlake/tarn/internal/cache"
)

// rereadShare is the most of a statement's budget that the pages which several of its scans read may take.
const rereadShare = 8

// sharingPages returns a context in which a scan keeps the columns that others read too, until the statement ends.
// They give way to what the operators hold. A process that has a cache needs none of this.
func (s *scanOperator) sharingPages(ctx context.Context) context.Context {
	if len(s.node.Reread) == 0 || s.Budget == nil || cache.From(ctx) != nil || s.node.RereadBytes > s.Budget.Limit()/rereadShare {
		return ctx
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if budget := s.Budget; s.pages == nil {
		s.pages = cache.New(func() int64 { return max(0, min(budget.Limit()/rereadShare, (budget.Limit()-budget.Used())/2)) })
	}
	return cache.WithColumns(ctx, s.pages, s.node.Reread)
}
