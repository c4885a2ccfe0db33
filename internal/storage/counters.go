package storage

import (
	"context"
	"sync/atomic"
)

// Counters adds up reads and listings, local ones too. Each attempt at a request counts.
type Counters struct {
	Requests, Bytes atomic.Int64
}

type countersKey struct{}

// WithCounters returns a context whose reads are added to counters.
func WithCounters(ctx context.Context, counters *Counters) context.Context {
	return context.WithValue(ctx, countersKey{}, counters)
}

func countRequest(ctx context.Context, bytes int) {
	if counters, _ := ctx.Value(countersKey{}).(*Counters); counters != nil {
		counters.Requests.Add(1)
		counters.Bytes.Add(int64(bytes))
	}
}
