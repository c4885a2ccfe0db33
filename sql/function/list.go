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

// List describes the scalar functions that users can call, group by group. Aliases follow their function.
func List() []Info {
	var all []Info
	for _, d := range table() {
		args, summary, listed := strings.Cut(d.doc, ": ")
		if !listed {
			continue
		}
		first := ""
		for name := range strings.FieldsSeq(d.names) {
			if name[0] >= 'a' { // Not a sign, as % is.
				all = append(all, Info{name, first, "scalar", d.group, name + "(" + args + ")", summary})
				first = cmp.Or(first, name)
			}
		}
	}
	return all
}

// Names returns the names of the functions that users can call, aliases included, in order.
func Names() []string {
	var names []string
	for _, info := range List() {
		names = append(names, info.Name)
	}
	slices.Sort(names)
	return names
}
