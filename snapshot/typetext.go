package snapshot

import (
	"strings"

	"github.com/tarnlake/tarn/internal/types"
)

// ParseType reads a scalar type as a schema spells it, without NOT NULL.
func ParseType(text string) (types.Type, bool) {
	t, ok := parseAtomic(strings.ToUpper(strings.TrimSpace(text)))
	return t, ok && t.IsScalar()
}
