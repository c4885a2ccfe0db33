package engine

import "fmt"

// Identity is the same for two engines only if they put a key's records in the same order.
func (e Engine) Identity() string {
	identity := fmt.Sprint(e.Name, e.IgnoreDeletes, e.descending)
	for _, field := range e.Sequence {
		identity += fmt.Sprintf(" %d %s", e.schema.Fields[field].ID, e.schema.Fields[field].Type)
	}
	return identity
}
