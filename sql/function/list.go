package function

import (
	"cmp"
	"slices"
	"strings"
)

// Info describes one name of a function, for SHOW FUNCTIONS and the manual.
type Info struct {
	Name      string
	AliasOf   string // The function's first name, if this is another.
	Kind      string // scalar, aggregate or window.
	Group     string // Its heading in the manual.
	Signature string
	Summary   string // A phrase in Markdown.
}

// List describes the scalar functions that users can call, in the order of their names.
func List() []Info {
	var all []Info
	for name, d := range definitions() {
		if d.traits&(infix|unlisted) == 0 {
			all = append(all, Info{Name: name, Kind: "scalar", Signature: name + "(" + strings.TrimSpace(d.params) + ")"})
		}
	}
	slices.SortFunc(all, func(a, b Info) int { return cmp.Compare(a.Name, b.Name) })
	return all
}
