package syntax

import (
	"slices"

	"github.com/tarnlake/tarn/internal/suggest"
)

// maxRepairBytes bounds the text that is parsed again for each keyword tried.
const maxRepairBytes = 256 << 10

// repair makes the parser read the word at an offset as a keyword.
type repair struct {
	offset  int
	keyword string
}

func (r repair) apply(t token) token {
	if r.keyword != "" && t.start == r.offset {
		t.key = r.keyword
	}
	return t
}

// withSuggestion blames the parser's failure on a misspelt keyword, if correcting one lets the parse go on.
// The typo may lie a few tokens back, because a word such as FORM is a good alias.
func (p *parser) withSuggestion(source lexer, err *Error) *Error {
	if !p.mismatched || p.token.start-p.start > maxRepairBytes {
		return err
	}
	// Getting past the fault by one token proves little: nearly any keyword does that.
	furthest := p.peek().start
	source.text = source.text[:min(len(source.text), p.start+2*maxRepairBytes)]
	best := err
	for _, suspect := range append([]token{p.token}, p.recent[:]...) {
		keywords, reached := bestRepairs(source, suspect)
		if reached <= furthest {
			continue
		}
		furthest = reached
		if hint := suggest.Hint(suspect.text, keywords); suspect == p.token {
			best = suspect.Errorf("%s%s", err.Message, hint)
		} else {
			best = suspect.Errorf("expected a keyword, found %s%s", excerpt(suspect.text), hint)
		}
	}
	return best
}

// bestRepairs returns the keywords near suspect with which the parse gets furthest, and the offset that it reaches.
func bestRepairs(source lexer, suspect token) (keywords []string, furthest int) {
	all := Keywords()
	if suspect.kind != wordToken || slices.Contains(all, suspect.key) {
		return nil, 0
	}
	for _, keyword := range all {
		if suggest.Hint(suspect.key, []string{keyword}) == "" {
			continue
		}
		trial := parser{source: source, repair: repair{suspect.start, keyword}}
		reached := len(source.text) + 1
		if _, err := trial.run(); err != nil {
			reached = trial.token.start
		}
		if reached > furthest {
			keywords, furthest = nil, reached
		}
		if reached == furthest {
			keywords = append(keywords, keyword)
		}
	}
	return keywords, furthest
}
