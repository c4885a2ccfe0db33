package watch

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tarnlake/tarn/lake/compact"
)

// Advice is something to do about a table.
type Advice struct {
	Text string `json:"text"`
	// Command, if there is one, can be pasted into a shell.
	Command string `json:"command,omitempty"`
}

// advise says what to do, given the plans for a minor and for a full compaction.
func (in *Inspection) advise(minor, full *compact.Survey, flags []string) {
	in.Advice = []Advice{}
	add := func(text string, words ...string) {
		if len(words) > 0 {
			words = slices.Concat([]string{"tarn", words[0]}, flags, words[1:])
		}
		in.Advice = append(in.Advice, Advice{text, shellLine(words)})
	}
	name, cause := quoteName(in.Database)+"."+quoteName(in.Table), Cause("")
	if in.LeftAlone != nil {
		cause = in.LeftAlone.Cause
	}
	switch cause {
	case Unsupported:
		add("Compact it with Flink or Spark: " + in.LeftAlone.Reason + ".")
		return
	case Rival:
		add("Another job compacts it. Stop that job before Tarn takes over, since a conflict would restart it.")
		return
	case UnsafeStore:
		add("Tarn will not commit to it as it is: " + in.LeftAlone.Reason + ".")
	case NotWriteOnly:
	}
	switch urgency := mostUrgent(minor); {
	case urgency == compact.Invisible && in.InvisibleRecords > 0:
		add("Rows at level 0 are invisible until they are compacted:", "compact", name)
	case urgency == compact.Invisible:
		add("The changelog lacks level 0 until it is compacted:", "compact", name)
	case urgency != compact.Idle:
		add("A compaction is due, because "+minor.Plans[0].Reason+":", "compact", name)
	}
	if gains := in.gainsOf(full); gains != "" {
		add("A full compaction would "+gains+":", "compact", name, "--full")
	}
	if in.WriteOnly {
		add("Its writers neither compact nor expire it, so keep a compactor running:", "compact", name, "--watch")
	} else if cause == NotWriteOnly && mostUrgent(minor) != compact.Idle {
		add("Its writers compact it while they run. To hand that to tarn compact --watch, set write-only and restart them:",
			"sql", fmt.Sprintf(`ALTER TABLE %s.%s SET ("write-only" = "true")`, backticked(in.Database), backticked(in.Table)))
	}
}

func mostUrgent(survey *compact.Survey) compact.Urgency {
	if len(survey.Plans) == 0 {
		return compact.Idle
	}
	return survey.Plans[0].Urgency
}

func (in *Inspection) gainsOf(full *compact.Survey) string {
	if mostUrgent(full) == compact.Idle {
		return ""
	}
	var gains []string
	if in.ReadOptimized != nil && in.ReadOptimized.Buckets > 0 {
		gains = append(gains, "bring $ro up to date")
	}
	if in.Mode != MergeOnWrite && slices.ContainsFunc(in.Buckets, func(b Bucket) bool { return b.Runs > 1 }) {
		gains = append(gains, "spare reads their merging")
	} else if slices.ContainsFunc(full.Plans, func(p *compact.Plan) bool { return len(p.Rewrite) > 1 }) && in.SmallFiles > 1 {
		gains = append(gains, "join small files")
	}
	if in.Deleted > 0 {
		gains = append(gains, "drop deleted rows")
	}
	if last := len(gains) - 1; last > 0 {
		return strings.Join(gains[:last], ", ") + " and " + gains[last]
	}
	return strings.Join(gains, "")
}

func backticked(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }

// quoteName keeps a name from being split at a dot, or taken for a flag.
func quoteName(name string) string {
	if strings.ContainsAny(name, ".`") || strings.HasPrefix(name, "-") {
		return backticked(name)
	}
	return name
}

// shellLine joins words so that a shell takes each as it is, and a terminal shows all of it.
func shellLine(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		switch {
		case !utf8.ValidString(word) || strings.ContainsFunc(word, func(r rune) bool { return !unicode.IsPrint(r) }):
			quoted[i] = "$'" + hexEscaped(word) + "'"
		case word == "" || strings.ContainsFunc(word, isSpecial):
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		default:
			quoted[i] = word
		}
	}
	return strings.Join(quoted, " ")
}

func isSpecial(r rune) bool {
	return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_./:=", r)
}

func hexEscaped(word string) string {
	var text []byte
	for _, c := range []byte(word) {
		if isSpecial(rune(c)) {
			text = fmt.Appendf(text, `\x%02x`, c)
		} else {
			text = append(text, c)
		}
	}
	return string(text)
}
