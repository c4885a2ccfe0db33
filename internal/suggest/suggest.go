// Package suggest finds the name that a user probably meant.
package suggest

import (
	"fmt"
	"strings"
)

// Hint returns `; did you mean "x"?` for the candidate nearest to name, or "" if none is near.
func Hint(name string, candidates []string) string {
	typed := []rune(strings.ToLower(name))
	best, limit := "", min(len(typed)/3+1, 4)
	for _, candidate := range candidates {
		other := []rune(strings.ToLower(candidate))
		if gap := len(other) - len(typed); candidate == name || gap > limit || -gap > limit {
			continue
		}
		if d := distance(typed, other); d <= limit && d < len(typed) {
			best, limit = candidate, d-1
		}
	}
	if best == "" {
		return ""
	}
	return fmt.Sprintf("; did you mean %q?", best)
}

// distance counts insertions, deletions, replacements and swaps of neighbours.
func distance(a, b []rune) int {
	older, previous, current := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range current {
		current[j] = j
	}
	for i := range a {
		older, previous, current = previous, current, older
		current[0] = i + 1
		for j := range b {
			replace := previous[j]
			if a[i] != b[j] {
				replace++
			}
			current[j+1] = min(replace, previous[j+1]+1, current[j]+1)
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				current[j+1] = min(current[j+1], older[j-1]+1)
			}
		}
	}
	return current[len(b)]
}
