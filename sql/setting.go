package sql

import (
	"fmt"
	"math"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tarnlake/tarn/internal/memory"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/sql/expr"
	"github.com/tarnlake/tarn/sql/plan"
)

// setting reads and writes one field of [variables].
type setting struct {
	value *expr.Expr
	set   func(text string) (valid bool) // Changes nothing unless text is valid.
	takes string                         // Completes "the variable takes ...".
	words []string                       // To suggest.
}

func enables(field *bool) setting  { return boolean(field, false) }
func disables(field *bool) setting { return boolean(field, true) }

func boolean(field *bool, negated bool) setting {
	words := []string{"false", "true", "off", "on", "0", "1"}
	return setting{
		value: expr.Literal(types.BoolValue(*field != negated), types.Of(types.Boolean)),
		takes: "true or false", words: words[:2],
		set: func(text string) bool {
			i := slices.Index(words, strings.ToLower(text))
			if i >= 0 {
				*field = (i%2 == 1) != negated
			}
			return i >= 0
		},
	}
}

func number(value, least, most int64, parse func(string) (int64, bool), store func(int64)) setting {
	s := setting{
		value: expr.Literal(types.IntValue(value), types.Of(types.BigInt)),
		takes: fmt.Sprintf("a whole number from %d to %d", least, most),
		set: func(text string) bool {
			n, valid := parse(text)
			if valid = valid && n >= least && n <= most; valid {
				store(n)
			}
			return valid
		},
	}
	if most == math.MaxInt64 {
		s.takes = fmt.Sprintf("a whole number from %d", least)
	}
	return s
}

func parseInteger(text string) (int64, bool) {
	n, err := strconv.ParseInt(text, 10, 64)
	return n, err == nil
}

func count[T int | int64](field *T, least, most int64) setting {
	return number(int64(*field), least, most, parseInteger, func(n int64) { *field = T(n) })
}

// threads takes zero for one per core, as Doris does.
func threads(field *int) setting {
	return number(int64(*field), 0, maxThreads, parseInteger, func(n int64) {
		if *field = int(n); n == 0 {
			*field = min(runtime.GOMAXPROCS(0), maxThreads)
		}
	})
}

func milliseconds(field *time.Duration) setting {
	return number(field.Milliseconds(), 0, math.MaxInt32, parseInteger, func(n int64) {
		*field = time.Duration(n) * time.Millisecond
	})
}

func size(field *int64, least, most int64) setting {
	s := number(*field, least, most, memory.ParseSize, func(n int64) { *field = n })
	if s.takes = "a size from " + memory.FormatSize(least); most < math.MaxInt64 {
		s.takes += " to " + memory.FormatSize(most)
	}
	s.takes += ", such as 1048576 or '64MiB'"
	return s
}

// filterMode takes LOCAL for GLOBAL: on one machine they are the same.
func filterMode(on *bool) setting {
	words := []string{"OFF", "GLOBAL", "LOCAL"}
	return setting{
		value: textLiteral(choose(*on, "GLOBAL", "OFF")), takes: "GLOBAL, LOCAL or OFF", words: words,
		set: func(text string) bool {
			i := slices.Index(words, strings.ToUpper(text))
			if i >= 0 {
				*on = i > 0
			}
			return i >= 0
		},
	}
}

func filterKinds(field *plan.FilterKind) setting {
	words := []string{"IN", "BLOOM_FILTER", "MIN_MAX", "IN_OR_BLOOM_FILTER"} // In the order of their bits.
	var chosen []string
	for bit, word := range words {
		if *field>>bit&1 != 0 {
			chosen = append(chosen, word)
		}
	}
	parse := func(text string) (bits int64, valid bool) {
		if bits, valid = parseInteger(text); valid || text == "" {
			return bits, true
		}
		for word := range strings.SplitSeq(strings.ToUpper(text), ",") {
			bit := slices.Index(words, strings.TrimSpace(word))
			if bit < 0 {
				return 0, false
			}
			bits |= 1 << bit
		}
		return bits, true
	}
	s := number(0, 0, 1<<len(words)-1, parse, func(bits int64) { *field = plan.FilterKind(bits) })
	s.value, s.words = textLiteral(strings.Join(chosen, ",")), words
	s.takes = "a list of IN (1), BLOOM_FILTER (2), MIN_MAX (4) and IN_OR_BLOOM_FILTER (8), or the sum of their bits"
	return s
}

// timeZone calls the machine's own zone SYSTEM, as MySQL does.
func timeZone(field **time.Location) setting {
	name := "SYSTEM"
	if *field != time.Local {
		name = (*field).String()
	}
	return setting{
		value: textLiteral(name), takes: "a name such as 'Asia/Shanghai', an offset such as '+08:00', or SYSTEM",
		words: []string{"SYSTEM", "UTC"},
		set: func(text string) bool {
			zone, valid := time.Local, true
			if !strings.EqualFold(text, "SYSTEM") {
				zone, valid = types.ParseZone(text)
			}
			if valid {
				*field = zone
			}
			return valid
		},
	}
}
