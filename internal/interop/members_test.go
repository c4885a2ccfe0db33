package interop

import (
	"fmt"
	"slices"
	"testing"

	"github.com/tarnlake/tarn/sql"
)

// memberOf follows names, keys and positions from 1 into a value of Java's.
func memberOf(value any, path []any) any {
	for _, step := range path {
		switch holder := value.(type) {
		case map[string]any:
			value = holder[fmt.Sprint(step)]
		case []any:
			if value = nil; step.(int) <= len(holder) {
				value = holder[step.(int)-1]
			}
		}
	}
	return value
}

func TestMembersReadAloneAreThoseOfJavasRows(t *testing.T) {
	t.Parallel()
	session := defaults.session(t, open(t, warehouse, nil))
	for _, c := range []struct {
		table, member string
		path          []any // From the row.
	}{
		{"nested", "r.c", []any{3, "c"}},
		{"nested", "r.b", []any{3, "b"}},
		{"nested_deep", "r.`inner`.price", []any{5, "inner", "price"}},
		{"nested_deep", "grid[2][1]", []any{2, 2, 1}},
		{"nested_evolved", "items[1].n", []any{2, 1, "n"}},
		{"nested_evolved", "m[1].y", []any{3, 1, "y"}},
		{"nested_aggregated", "updated[1].note", []any{10, 1, "note"}},
	} {
		views := recordedViews()
		v := views[slices.IndexFunc(views, func(v view) bool { return v.Table == "cases."+c.table })]
		want := table{Columns: make([]sql.Column, 2)}
		for _, r := range v.Rows {
			want.Rows = append(want.Rows, row{r[0], memberOf([]any(r), c.path)})
		}
		got, err := query(t.Context(), session, fmt.Sprintf("SELECT k, %s FROM %s", c.member, v.Table))
		if fault := difference(got, want); err != nil || fault != "" {
			t.Errorf("%s of %s: %s (error: %v)", c.member, c.table, fault, err)
		}
	}
}
