package function

import (
	"strings"
	"sync"
)

// definition describes a function or operator.
type definition struct {
	names   string             // Separated by spaces; the first is the one that plans use.
	params  string             // The kinds that coerce knows; [optional ones] come last, and ... repeats the last.
	result  func(*Call) error  // Sets the result's type, and may ask for other casts or mark the call as fallible.
	run     routine            // For a function that keeps nothing between batches.
	prepare func(Call) routine // For one that does. With neither, package expr evaluates the call itself.
	traits  trait
	doc     string // Names for the arguments, a colon, and the result. Empty if users reach it only through other syntax.
	group   string
}

type trait uint8

const (
	seesNulls trait = 1 << iota // A NULL argument need not make the result NULL.
	fallible                    // Some row may raise an error, whatever the types.
	volatile                    // The same arguments give different results.
	rising                      // A larger first argument never gives a smaller result.
	infix                       // Written between its two arguments.
)

func (d *definition) name() string {
	name, _, _ := strings.Cut(d.names, " ")
	return name
}

// table lists every function, in the order of the manual.
func table() []definition {
	var all []definition
	add := func(group string, section []definition) {
		for _, d := range section {
			d.group = group
			all = append(all, d)
		}
	}
	add("Conditional", conditionalFunctions())
	add("Numbers", numericFunctions())
	add("Strings", stringFunctions())
	add("Dates and times", timeFunctions())
	add("Arrays, maps and rows", nestedFunctions())
	add("JSON", jsonFunctions())
	add("Session", sessionFunctions())
	add("", operators())
	return all
}

// byName is built on first use, which keeps it out of the start of every process.
var byName struct {
	sync.Once
	definitions map[string]*definition
}

func definitions() map[string]*definition {
	byName.Do(func() {
		all := table()
		byName.definitions = make(map[string]*definition, 2*len(all))
		for i := range all {
			for name := range strings.FieldsSeq(all[i].names) {
				byName.definitions[name] = &all[i]
			}
		}
	})
	return byName.definitions
}

func lookup(name string) *definition { return definitions()[name] }

func has(name string, t trait) bool {
	d := lookup(name)
	return d != nil && d.traits&t != 0
}

// IsStrict reports whether a function or cast is NULL whenever an argument is.
func IsStrict(name string) bool { return !has(name, seesNulls) }

// IsVolatile reports whether a function gives different results for the same arguments.
func IsVolatile(name string) bool { return has(name, volatile) }

// Infix returns how an operator is written between its operands, if it is.
func Infix(name string) (string, bool) { return strings.ToUpper(name), has(name, infix) }
