package expire

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// partitionClock reads a local time from a partition's values.
type partitionClock struct {
	keys    []string
	pattern string
	// format has a group for each field, named by Java's letter for it.
	format *regexp.Regexp
}

const defaultTimeFormat = `(?P<y>\d{1,9})-(?P<M>\d\d?)-(?P<d>\d\d?)(?: (?P<H>\d\d?):(?P<m>\d\d?):(?P<s>\d\d?)(?:\.(?P<S>\d{1,9}))?)?`

func (s *settings) partitionClock() *partitionClock {
	const formatterOption = "partition.timestamp-formatter"
	keys, options := s.p.schema.PartitionKeys, s.p.schema.Options
	format, ok := defaultTimeFormat, true
	if formatter := options[formatterOption]; formatter != "" {
		format, ok = translateFormatter(formatter)
	}
	compiled, err := regexp.Compile("^" + format + "$")
	s.require(ok && err == nil, formatterOption, "made of yyyy, yy, MM, M, dd, d, HH, H, mm, m, ss, s, S and literal text, for Tarn to read it")
	return &partitionClock{keys, cmp.Or(options["partition.timestamp-pattern"], "$"+keys[0]), compiled}
}

// translateFormatter turns a pattern of Java's DateTimeFormatter into a regular expression.
func translateFormatter(formatter string) (expression string, ok bool) {
	tokens := regexp.MustCompile(`(?s)(?:'[^']*')+|[yu]+|M+|d+|H+|m+|s+|S+|.`).FindAllString(formatter, -1)
	var out strings.Builder
	afterNumber, afterVariable := false, false
	for _, token := range tokens {
		letter, width := strings.Replace(token[:1], "u", "y", 1), len(token)
		number := strings.Contains("yMdHmsS", letter)
		variable := number && width == 1 && letter != "S"
		switch {
		case token == "''":
			out.WriteString("'")
		case letter == "'" && width > 1:
			out.WriteString(regexp.QuoteMeta(strings.ReplaceAll(token[1:width-1], "''", "'")))
		case !number && !strings.Contains("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz[]{}#'", letter):
			out.WriteString(regexp.QuoteMeta(token))
		case !number, afterVariable, variable && afterNumber, letter == "y" && width != 2 && width != 4,
			letter != "y" && letter != "S" && width > 2, width > 9, strings.Contains(out.String(), "(?P<"+letter):
			return "", false
		case variable:
			out.WriteString(`(?P<` + letter + `>\d\d?)`)
		case letter == "y" && width == 2:
			out.WriteString(`(?P<yy>\d\d)`)
		default:
			out.WriteString(`(?P<` + letter + `>\d{` + strconv.Itoa(width) + `})`)
		}
		afterNumber, afterVariable = number, variable
	}
	return out.String(), true
}

// timeOf returns zero unless the values make a whole, real date.
func (c *partitionClock) timeOf(values []*string) time.Time {
	text, ok := c.fill(values)
	match := c.format.FindStringSubmatch(text)
	if !ok || match == nil {
		return time.Time{}
	}
	field := map[string]int{}
	for i, name := range c.format.SubexpNames() {
		if name == "S" {
			match[i] = (match[i] + "000000000")[:9]
		}
		field[name], _ = strconv.Atoi(match[i])
	}
	if year, short := field["yy"]; short {
		field["y"] = 2000 + year
	}
	t := time.Date(field["y"], time.Month(field["M"]), field["d"], field["H"], field["m"], field["s"], field["S"], time.UTC)
	if field["y"] == 0 || int(t.Month()) != field["M"] || t.Day() != field["d"] || t.Minute() != field["m"] || t.Second() != field["s"] {
		return time.Time{}
	}
	return t
}

// fill puts the values in the place of $key. The longest key that fits wins.
func (c *partitionClock) fill(values []*string) (text string, ok bool) {
	const null = "\x00"
	var pairs []string
	for _, key := range slices.SortedFunc(slices.Values(c.keys), func(a, b string) int { return len(b) - len(a) }) {
		pairs = append(pairs, "$"+key, *cmp.Or(values[slices.Index(c.keys, key)], new(null)))
	}
	text = strings.NewReplacer(pairs...).Replace(c.pattern)
	return text, !strings.Contains(text, null)
}
