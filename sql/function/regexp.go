package function

import (
	"fmt"
	"regexp"
	"regexp/syntax"

	"github.com/tarnlake/tarn/internal/types"
)

// expression is a regular expression, with a faster way to tell whether it matches at all.
type expression struct {
	*regexp.Regexp
	automaton *automaton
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
	return &expression{re, newAutomaton(program)}, err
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
		verdict := re.automaton.run(in.at(i))
		return verdict == matched || verdict == undecided && re.Match(in.at(i))
	})
}

func regexpExtract(k *Kernel, expressionAt func(int) *expression) {
	groups := k.ints(2)
	k.fillParts(func(text []byte, i int) ([]byte, bool) {
		re, group := expressionAt(i), groups[i]
		if re == nil || group < 0 || group > int64(re.NumSubexp()) || re.automaton.run(text) == unmatched {
			return nil, true
		}
		if match := re.FindSubmatchIndex(text); match != nil && match[2*group] >= 0 {
			return text[match[2*group]:match[2*group+1]], true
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
		if re.automaton.run(text) == unmatched {
			return append(dst, text...), true
		}
		// The matches are all held at once, so they count against the room.
		matchSize := int64(32 + 16*(re.NumSubexp()+1))
		matches := re.FindAllSubmatchIndex(text, int(k.room.Size/matchSize)+1)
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
