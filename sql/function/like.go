package function

import (
	"bytes"
	"errors"
	"unicode/utf8"

	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/internal/vector"
)

// pattern is a LIKE pattern, cut at each %. The first piece is anchored at the start and the last at the end. Taking
// the earliest match of each piece between them is always right, so matching never goes back.
type pattern struct {
	pieces []piece
	text   []byte // What the pieces point into.
	wild   []bool
	rows   []int32
}

// piece is a run of literal bytes and of _, which wild marks.
type piece struct {
	text  []byte
	wild  []bool // Nil if it has no _.
	chars int
}

func (p *pattern) parse(source, escape []byte) {
	p.pieces, p.text, p.wild = p.pieces[:0], p.text[:0], p.wild[:0]
	start, hasWild := 0, false
	finish := func() {
		next := piece{text: p.text[start:], chars: utf8.RuneCount(p.text[start:])}
		if hasWild {
			next.wild = p.wild[start:]
		}
		p.pieces, start, hasWild = append(p.pieces, next), len(p.text), false
	}
	for i := 0; i < len(source); i++ {
		escaped := len(escape) > 0 && len(source)-i > len(escape) && bytes.HasPrefix(source[i:], escape)
		if escaped {
			i += len(escape)
		}
		if source[i] == '%' && !escaped {
			finish()
			continue
		}
		wild := source[i] == '_' && !escaped
		p.text, p.wild, hasWild = append(p.text, source[i]), append(p.wild, wild), hasWild || wild
	}
	finish()
}

// cutPrefix returns text without the piece, if it starts with it.
func (p *piece) cutPrefix(text []byte) ([]byte, bool) {
	if p.wild == nil {
		return bytes.CutPrefix(text, p.text)
	}
	for i, c := range p.text {
		switch {
		case len(text) == 0 || !p.wild[i] && text[0] != c:
			return nil, false
		case p.wild[i]:
			text = text[types.CharOffset(text, 1):]
		default:
			text = text[1:]
		}
	}
	return text, true
}

// cutThrough returns what follows the earliest match of the piece.
func (p *piece) cutThrough(text []byte) ([]byte, bool) {
	if p.wild == nil {
		_, after, found := bytes.Cut(text, p.text)
		return after, found
	}
	for ; len(text) >= len(p.text); text = text[types.CharOffset(text, 1):] {
		if after, found := p.cutPrefix(text); found {
			return after, true
		}
	}
	return nil, false
}

func (p *piece) ends(text []byte) bool {
	if p.wild == nil {
		return bytes.HasSuffix(text, p.text)
	}
	_, found := p.cutPrefix(lastChars(text, int64(p.chars)))
	return found
}

func (p *pattern) matches(text []byte) bool {
	last := len(p.pieces) - 1
	text, found := p.pieces[0].cutPrefix(text)
	if last == 0 {
		return found && len(text) == 0
	}
	for i := 1; found && i < last; i++ {
		text, found = p.pieces[i].cutThrough(text)
	}
	return found && p.pieces[last].ends(text)
}

// run is the routine of a constant pattern. Sieving by the pieces in the middle leaves few rows to match in full.
func (p *pattern) run(k *Kernel) {
	in, out := k.texts(0), result[int8](k, vector.Int8)
	p.rows = vector.Sequence(p.rows, 0, k.rows)
	for i := 1; useAVX2 && i < len(p.pieces)-1; i++ {
		if piece := &p.pieces[i]; piece.wild == nil && len(piece.text) > 0 {
			p.rows = p.rows[:sieveAVX2(p.rows, in.spans[:k.rows], in.heap, piece.text)]
		}
	}
	clear(out)
	for _, row := range p.rows {
		out[row] = int8(vector.Bit(p.matches(in.at(int(row)))))
	}
}

func likeType(c *Call) error {
	c.Result = types.Of(types.Boolean)
	if len(c.Args) > 2 && (!c.Args[2].Constant || utf8.RuneCountInString(c.Args[2].Value.Str) > 1) {
		return errors.New("the ESCAPE of LIKE must be a constant of at most one character")
	}
	return nil
}

func escapeOf(c Call) []byte {
	if len(c.Args) > 2 {
		return []byte(c.Args[2].Value.Str)
	}
	return []byte{'\\'}
}

func newLike(c Call) routine {
	var p pattern
	escape := escapeOf(c)
	if c.Args[1].Constant {
		p.parse([]byte(c.Args[1].Value.Str), escape)
		return p.run
	}
	return func(k *Kernel) {
		in, sources := k.texts(0), k.texts(1)
		k.fillBooleans(func(i int) bool {
			p.parse(sources.at(i), escape)
			return p.matches(in.at(i))
		})
	}
}

// LikeShape says how much of a LIKE pattern its literal prefix is.
type LikeShape uint8

// The shapes.
const (
	LikeWhole  LikeShape = iota // The pattern has no wildcard.
	LikePrefix                  // Only % follows the prefix.
	LikeOther
)

// SplitLike returns what every match of a call of like with a constant pattern starts with.
func SplitLike(c Call) (prefix string, shape LikeShape) {
	var p pattern
	p.parse([]byte(c.Args[1].Value.Str), escapeOf(c))
	first := p.pieces[0]
	for i, wild := range first.wild {
		if wild {
			return string(first.text[:i]), LikeOther
		}
	}
	switch {
	case len(p.pieces) == 1:
		shape = LikeWhole
	case len(first.text) == len(p.text):
		shape = LikePrefix
	default:
		shape = LikeOther
	}
	return string(first.text), shape
}
