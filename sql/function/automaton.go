package function

import (
	"bytes"
	"regexp/syntax"
	"slices"
	"unicode/utf8"

	"github.com/tarnlake/tarn/internal/vector"
)

// automaton tells whether a regular expression matches ASCII text, with one lookup for each byte. Package regexp has no
// such matcher, and is ten times slower. States are sets of the program's threads, and are made as text reaches them.
type automaton struct {
	program  *syntax.Prog
	prefix   []byte // What every match starts with.
	anchored bool
	states   []automatonState
	numbers  map[string]int32
	next     []int32 // A row of edges for each state. An edge is the start of another row, or a verdict.
	visited  []bool
}

type automatonState struct {
	threads  []int32 // Before empty steps, which depend on the next byte.
	previous rune    // A character of the sort that came last, or -1 at the start.
}

// The verdicts.
const (
	unexplored int32 = -iota
	matched
	unmatched
	undecided // The text is not ASCII, or the automaton has grown too large.
)

const (
	endOfText = utf8.RuneSelf
	edges     = endOfText + 1
	maxStates = 256
)

func newAutomaton(program *syntax.Prog) *automaton {
	prefix, _ := program.Prefix()
	return &automaton{
		program: program, prefix: []byte(prefix), anchored: program.StartCond()&syntax.EmptyBeginText != 0, visited: make([]bool, len(program.Inst)),
		states: []automatonState{{previous: -1}}, numbers: map[string]int32{}, next: make([]int32, edges),
	}
}

func (a *automaton) run(text []byte) (verdict int32) {
	start := bytes.Index(text, a.prefix)
	if start < 0 {
		return unmatched
	}
	next, row := a.next, int32(0)
	for _, c := range text[start:] {
		if c >= utf8.RuneSelf {
			return undecided
		}
		edge := next[row+int32(c)]
		if edge <= 0 {
			if edge = a.follow(row, rune(c)); edge < 0 {
				return edge
			}
			next = a.next
		}
		row = edge
	}
	return a.follow(row, endOfText)
}

func (a *automaton) follow(row int32, c rune) int32 {
	if a.next[row+c] == unexplored {
		edge := a.explore(a.states[row/edges], c)
		a.next[row+c] = edge
	}
	return a.next[row+c]
}

func (a *automaton) explore(from automatonState, c rune) int32 {
	if c == endOfText {
		c = -1
	}
	context := syntax.EmptyOpContext(from.previous, c)
	var threads []int32
	clear(a.visited)
	for open := append(slices.Clone(from.threads), int32(a.program.Start)); len(open) > 0; {
		at := open[len(open)-1]
		if open = open[:len(open)-1]; a.visited[at] {
			continue
		}
		a.visited[at] = true
		switch inst := &a.program.Inst[at]; inst.Op {
		case syntax.InstMatch:
			return matched
		case syntax.InstFail:
		case syntax.InstAlt, syntax.InstAltMatch:
			open = append(open, int32(inst.Out), int32(inst.Arg))
		case syntax.InstCapture, syntax.InstNop, syntax.InstEmptyWidth:
			if inst.Op != syntax.InstEmptyWidth || syntax.EmptyOp(inst.Arg)&^context == 0 {
				open = append(open, int32(inst.Out))
			}
		default:
			if inst.MatchRune(c) {
				threads = append(threads, int32(inst.Out))
			}
		}
	}
	if c < 0 || a.anchored && len(threads) == 0 {
		return unmatched
	}
	slices.Sort(threads)
	return a.rowOf(automatonState{slices.Compact(threads), sortOf(c)})
}

// sortOf picks one character for all that look alike to ^, $ and \b.
func sortOf(c rune) rune {
	switch {
	case c == '\n':
		return c
	case syntax.IsWordChar(c):
		return 'a'
	}
	return ' '
}

func (a *automaton) rowOf(state automatonState) int32 {
	key := string(state.previous) + string(vector.AsBytes(state.threads))
	if row, known := a.numbers[key]; known {
		return row
	}
	if len(a.states) == maxStates {
		return undecided
	}
	a.numbers[key] = int32(len(a.next))
	a.states, a.next = append(a.states, state), append(a.next, make([]int32, edges)...)
	return a.numbers[key]
}
