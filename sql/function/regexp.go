package function

import (
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
)

// expression is a regular expression, with faster ways to tell whether and where it matches.
type expression struct {
	*regexp.Regexp
	searcher, finder *automaton
	looksAround      bool // Whether a match may depend on the text beside it.
	bounds           []int
	matches          [][]int
}

func compileRegexp(source []byte) (*expression, error) {
	parsed, err := syntax.Parse(string(source), syntax.Perl|syntax.DotNL)
	if err != nil {
		return nil, fmt.Errorf("bad regular expression: %.200s", err.Error())
	}
	program, err := syntax.Compile(parsed.Simplify())
	if err != nil {
		return nil, err
	}
	re, err := regexp.Compile("(?s)" + string(source))
	looksAround := slices.ContainsFunc(program.Inst, func(inst syntax.Inst) bool { return inst.Op == syntax.InstEmptyWidth })
	return &expression{Regexp: re, searcher: newAutomaton(program, true), finder: newAutomaton(program, false), looksAround: looksAround}, err
}

// findAll is FindAllSubmatchIndex, but may leave out groups that are not wanted. The result lasts until the next call.
func (e *expression) findAll(text []byte, most int, groups bool) [][]int {
	groups = groups && e.NumSubexp() > 0
	switch verdict := e.searcher.search(text); {
	case verdict == unmatched:
		return nil
	case groups && e.looksAround, !types.IsASCII(text), !e.findBounds(text, most):
		return e.FindAllSubmatchIndex(text, most)
	}
	e.matches = e.matches[:0]
	for match := range slices.Chunk(e.bounds, 2) {
		if start := match[0]; groups {
			match = e.FindSubmatchIndex(text[start:match[1]])
			for i, at := range match {
				match[i] += start * vector.Bit(at >= 0)
			}
		}
		e.matches = append(e.matches, match)
	}
	return e.matches
}

// findBounds notes where matches start and end, and reports whether the automaton could tell.
func (e *expression) findBounds(text []byte, most int) bool {
	const stepsPerByte = 16
	e.bounds = e.bounds[:0]
	steps := stepsPerByte * (len(text) + 1)
	for from, lastEnd := 0, -1; len(e.bounds) < 2*most; {
		start, end, verdict := e.finder.find(text, from, &steps)
		if verdict != matched {
			return verdict == unmatched
		}
		if end > lastEnd { // An empty match right after another does not count.
			e.bounds = append(e.bounds, start, end)
		}
		from, lastEnd = max(end, start+1), end
	}
	return true
}

// regexpType is the type rule of a function whose second argument is a regular expression.
func regexpType(kind types.Kind) func(*Call) error {
	return func(c *Call) error {
		c.Result, c.Fallible = types.Of(kind), c.Fallible || !c.Args[1].Constant
		_, err := compileRegexp([]byte(c.Args[1].Value.Str))
		return err
	}
}

// withRegexp hands run a way to get each row's expression, which is nil once the batch has failed.
func withRegexp(run func(k *Kernel, expressionAt func(row int) *expression)) func(Call) routine {
	return func(Call) routine {
		expressions := compiled[*expression]{compile: compileRegexp}
		return func(k *Kernel) {
			sources := k.texts(1)
			run(k, func(row int) *expression { return expressions.of(k, sources.at(row)) })
		}
	}
}

func regexpMatch(k *Kernel, expressionAt func(int) *expression) {
	in := k.texts(0)
	k.fillBooleans(func(i int) bool {
		re := expressionAt(i)
		if re == nil {
			return false
		}
		verdict := re.searcher.search(in.at(i))
		return verdict == matched || verdict == undecided && re.Match(in.at(i))
	})
}

func regexpExtract(k *Kernel, expressionAt func(int) *expression) {
	groups := k.ints(2)
	k.fillParts(func(text []byte, i int) ([]byte, bool) {
		re, group := expressionAt(i), groups[i]
		if re == nil || group < 0 || group > int64(re.NumSubexp()) {
			return nil, true
		}
		if found := re.findAll(text, 1, group > 0); len(found) > 0 && found[0][2*group] >= 0 {
			return text[found[0][2*group]:found[0][2*group+1]], true
		}
		return nil, true
	})
}

func regexpReplace(k *Kernel, expressionAt func(int) *expression) {
	in, replacements := k.texts(0), k.texts(2)
	k.fillTexts(func(dst []byte, i int) ([]byte, bool) {
		re, text, start, done := expressionAt(i), in.at(i), len(dst), 0
		if re == nil {
			return dst, false
		}
		// The matches are all held at once, so they count against the room.
		matchSize := int64(32 + 16*(re.NumSubexp()+1))
		matches := re.findAll(text, int(k.room.Size/matchSize)+1, slices.Contains(replacements.at(i), '\\'))
		k.adopt(k.room.Check(int64(len(matches)) * matchSize))
		for _, match := range matches {
			dst, done = append(dst, text[done:match[0]]...), match[1]
			for rest := replacements.at(i); len(rest) > 0; {
				var part []byte
				part, rest = nextReplacement(rest, text, match)
				if dst = append(dst, part...); !k.hasRoom(1, len(dst)-start) {
					return dst, false
				}
			}
		}
		return append(dst, text[done:]...), true
	})
}

// nextReplacement reads one byte of a replacement, or an escape: \0 to \9 stand for groups, and \\ for a backslash.
func nextReplacement(replacement, text []byte, match []int) (part, rest []byte) {
	if len(replacement) < 2 || replacement[0] != '\\' {
		return replacement[:1], replacement[1:]
	}
	switch group := int(replacement[1] - '0'); {
	case group > 9:
		part = replacement[1:2]
	case 2*group < len(match) && match[2*group] >= 0:
		part = text[match[2*group]:match[2*group+1]]
	}
	return part, replacement[2:]
}
