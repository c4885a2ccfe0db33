package cache

import (
	"context"
	"slices"
)

type columnsKey struct{}

// WithColumns is [With] for a cache that is to keep the pages of only some columns.
func WithColumns(ctx context.Context, c *Cache, names []string) context.Context {
	return context.WithValue(With(ctx, c), columnsKey{}, names)
}

// KeepsColumn reports whether the context's cache wants the pages of a column.
func KeepsColumn(ctx context.Context, name string) bool {
	names, limited := ctx.Value(columnsKey{}).([]string)
	return !limited || slices.Contains(names, name)
}
