package function

import (
	"fmt"
	"regexp"

	"github.com/tarnlake/tarn/internal/types"
)

func compileRegexp(source string) (*regexp.Regexp, error) {
	// Parsing with the flag in front would show it in the message.
	if _, err := regexp.Compile(source); err != nil {
		return nil, fmt.Errorf("bad regular expression: %.200s", err.Error())
	}
	return regexp.Compile("(?s)" + source)
}

// regexpType is the type rule of a function whose second argument is a regular expression.
func regexpType(kind types.Kind) func(*Call) error {
	return func(c *Call) error {
		c.Result, c.Fallible = types.Of(kind), c.Fallible || !c.Args[1].Constant
		_, err := compileRegexp(c.Args[1].Value.Str)
		return err
	}
}

// withRegexp hands run a way to get each row's expression, which is nil once the batch has failed.
func withRegexp(run func(k *Kernel, expression func(row int) *regexp.Regexp)) func(Call) routine {
	return func(Call) routine {
		var last *regexp.Regexp
		var source string
		return func(k *Kernel) {
			sources := k.texts(1)
			run(k, func(row int) *regexp.Regexp {
				if last == nil || source != string(sources.at(row)) {
					var err error
					source = string(sources.at(row))
					if last, err = compileRegexp(source); err != nil {
						k.fail("%w", err)
					}
				}
				return last
			})
		}
	}
}

func regexpMatch(k *Kernel, expression func(int) *regexp.Regexp) {
	in := k.texts(0)
	k.fillBooleans(func(i int) bool {
		re := expression(i)
		return re != nil && re.Match(in.at(i))
	})
}

func regexpExtract(k *Kernel, expression func(int) *regexp.Regexp) {
	groups := k.ints(2)
	k.fillParts(func(text []byte, i int) ([]byte, bool) {
		re, group := expression(i), groups[i]
		if re == nil || group < 0 || group > int64(re.NumSubexp()) {
			return nil, true
		}
		if match := re.FindSubmatchIndex(text); match != nil && match[2*group] >= 0 {
			return text[match[2*group]:match[2*group+1]], true
		}
		return nil, true
	})
}

func regexpReplace(k *Kernel, expression func(int) *regexp.Regexp) {
	in, replacements := k.texts(0), k.texts(2)
	k.fillTexts(func(dst []byte, i int) ([]byte, bool) {
		re, text, start, done := expression(i), in.at(i), len(dst), 0
		if re == nil {
			return dst, false
		}
		for _, match := range re.FindAllSubmatchIndex(text, -1) {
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
