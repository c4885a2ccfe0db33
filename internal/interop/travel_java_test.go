//go:build external

package interop

import (
	"flag"
	"fmt"
	"testing"
)

var pasts = flag.Int("pasts", 6, "how many random tables Java travels through")

func TestExternalRandomTravels(t *testing.T) {
	dir := t.TempDir()
	steps := output(t, "python3", testdata+"/travels.py", fmt.Sprint(*firstSeed), fmt.Sprint(*pasts))
	travels := must(decodeAll[travel](java(t, "build", dir, scratch(t, steps))))
	checkTravels(t, dir, nil, travels, scanVariants[:3]...)
	probeTravels(t, open(t, dir, nil), travels, 5)
}
