//go:build external

package interop

import (
	"fmt"
	"testing"
)

func TestExternalRandomSubqueriesHaveDuckDBsRows(t *testing.T) {
	t.Parallel()
	cases := output(t, "python3", testdata+"/subqueries.py", fmt.Sprint(*firstSeed), fmt.Sprint(5**seeds))
	checkThese(t, open(t, warehouse, nil), parseCases(t, "subqueries.py", cases), defaults)
}
