package interop

import (
	"strings"
	"testing"
)

func TestASubqueryOfSeveralRowsFailsWhereItsValueIsNeeded(t *testing.T) {
	t.Parallel()
	session := defaults.session(t, open(t, warehouse, nil))
	for _, value := range []string{
		"CASE WHEN id = 7 THEN (SELECT v FROM cases.rights) END",
		"coalesce(nullif(k, 2), (SELECT v FROM cases.rights r WHERE r.k = l.k))",
		"(k, v) = (SELECT k, v FROM cases.rights)",
	} {
		_, err := query(t.Context(), session, "SELECT "+value+" FROM cases.lefts l")
		if err == nil || !strings.Contains(err.Error(), "more than one row") {
			t.Errorf("%s: got the error %v", value, err)
		}
	}
}
