package load

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// findHeader returns the first record below any titles, and how many of the table's columns it names.
func (f *textFile) findHeader(s sample, known *columnIndex) (at, matches int) {
	if f.Reading.NoHeader {
		return 0, 0
	}
	candidates := s.records
	if f.Reading.Skip != nil {
		candidates = s.records[:1]
	}
	for i, r := range candidates {
		if n := known.count(r.fields); n > matches {
			at, matches = i, n
		}
	}
	for i := 1; i < len(candidates) && matches == 0; i++ {
		if s.hasHeaderAt(i) {
			at = i
		}
	}
	return at, matches
}

// hasHeaderAt reports whether a record reads as a header, and those above it are too sparse to be one, or to be rows.
func (s sample) hasHeaderAt(at int) bool {
	above, header, below := s.records[:at], s.records[at], s.records[at+1:]
	if slices.ContainsFunc(header.fields, isTyped) || len(below) > 0 && len(below[0].fields) != len(header.fields) {
		return false
	}
	headsValues := false
	for i, name := range header.fields {
		headsValues = headsValues || name != "" && len(below) > 0 && isTyped(below[0].fields[i])
	}
	for _, r := range above {
		comment := strings.HasPrefix(r.fields[0], "#") && (r.filled < header.filled || len(r.fields) != len(header.fields))
		// A single word above a|b and c|d may head one column of lists.
		lone := r.filled == 1 && header.filled > 1 && r.fields[0] != "" && len(below) > 0 && sample{records: below}.isRegular() &&
			(len(r.fields) > 1 || s.delimiter == ',' || s.delimiter == '\t' || strings.Contains(r.fields[0], " "))
		// A header that leaves its first column unnamed is sparse too.
		sparse := r.filled < header.filled && (r.fields[0] != "" || 2*r.filled < header.filled)
		if !comment && !lone && (!sparse || !headsValues && !header.afterBlank) {
			return false
		}
	}
	return true
}

// isTyped reports whether a field is a number or a date, which few names are.
func isTyped(field string) bool {
	var n number
	_, isDate := parseWritten([]byte(field))
	return isDate || n.parse([]byte(field), '.') || n.parse([]byte(field), ',')
}

// takeHeader names the file's columns, and finds where its rows start.
func (f *textFile) takeHeader(s sample, complete bool, known *columnIndex) error {
	if len(s.records) == 0 && complete {
		return cmp.Or(s.err, fmt.Errorf("%s is empty", f.name))
	} else if len(s.records) == 0 {
		return cmp.Or(s.err, fmt.Errorf("%s, line %d: the first row is longer than the limit of 1 MiB; "+
			"is a quotation mark not closed?", f.name, f.firstLine))
	}
	at, matches := f.findHeader(s, known)
	header, rows := s.records[at], s.records[at:]
	f.marks.padded = header.padded > 0 && header.padded >= header.bare-1
	f.marks.allQuoted = s.escape == Quotes && len(header.fields) > 1 && !slices.ContainsFunc(rows, func(r record) bool { return r.bare > 0 })
	if at > 0 {
		f.notify("%s: line %d was taken as the header, and the lines above it were skipped; --skip says otherwise", f.name, header.line)
	}
	if !f.Reading.NoHeader {
		f.start, f.firstLine, rows = header.end, header.next, rows[1:]
	}
	switch {
	case f.Reading.Columns != nil:
		f.names = f.Reading.Columns
	case f.Reading.NoHeader && known != nil:
		f.names = known.names
	case f.Reading.NoHeader:
		f.names = nameColumns(make([]string, len(header.fields)), rows, true)
	case slices.ContainsFunc(header.fields, func(name string) bool { return !utf8.ValidString(name) }):
		return fmt.Errorf("%s, line %d: the header %s", f.name, header.line, notUTF8)
	case known != nil && matches == 0:
		return fmt.Errorf("%s, line %d: the header %.*q names no column of %s; use --no-header if it is a row, or --columns",
			f.name, header.line, shownRunes, strings.Join(header.fields, string(s.delimiter)), f.Table)
	case known == nil && f.Reading.Skip == nil && readsAsRow(header, rows):
		return fmt.Errorf("%s, line %d: %.*q could be a header or a row; use --no-header if it is a row, or --skip 0 if it is the header",
			f.name, header.line, shownRunes, strings.Join(header.fields, string(s.delimiter)))
	default:
		f.names = nameColumns(f.unguarded(header.fields), rows, false)
	}
	if len(f.names) > MaxColumns {
		return fmt.Errorf("%s, line %d: column %d %w", f.name, header.line, MaxColumns+1, errTooWide)
	}
	return checkDistinct(f.name, f.names)
}

// readsAsRow reports whether a header has a number or a date wherever the row below it has one.
func readsAsRow(header record, rows []record) bool {
	for i, field := range header.fields {
		if len(rows) > 0 && i < len(rows[0].fields) && field != "" && isTyped(rows[0].fields[i]) && !isTyped(field) {
			return false
		}
	}
	return slices.ContainsFunc(header.fields, isTyped)
}

func (f *textFile) unguarded(names []string) []string {
	for i, name := range names {
		if !f.Reading.Raw && hasGuard([]byte(name)) {
			names[i] = name[1:]
		}
	}
	return names
}

// nameColumns numbers the columns that have values but no name, and drops the empty ones at the end.
func nameColumns(names []string, rows []record, all bool) []string {
	used := 0
	for i := range names {
		hasValue := slices.ContainsFunc(rows, func(r record) bool { return i < len(r.fields) && r.fields[i] != "" })
		if hasValue || names[i] != "" {
			used = i + 1
		}
		if names[i] == "" && (hasValue || all) {
			names[i] = numberedName(i)
		}
	}
	return names[:used]
}

func numberedName(position int) string { return fmt.Sprintf("column%d", position+1) }

func checkDistinct(file string, names []string) error {
	seen := map[string]bool{}
	for _, name := range names {
		if seen[name] && name != "" {
			return fmt.Errorf("%s: two columns are named %.*q; give other names with --columns", file, shownRunes, name)
		}
		seen[name] = true
	}
	return nil
}
