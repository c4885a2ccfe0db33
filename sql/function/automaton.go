package function

import (
	"bytes"
	"regexp/syntax"
	"slices"
	"unicode/utf8"

	"github.com/tarnlake/tarn/internal/vector"
)

// automaton runs a regular expression over ASCII text with one lookup for each byte, which package regexp does not do.
// States are lists of the program's threads, and are made as text reaches them.
type automaton struct {
	program *syntax.Prog
	prefix  []byte // What every match starts with.
	// Whether it looks for any match, anywhere. If not, it finds the end of the preferred match from a given start.
	searches bool

	states  []automatonState
	numbers map[string]int32
	next    []int32 // A row of edges for each state. An edge is the start of another row, or a verdict.
	visited []bool
}

type automatonState struct {
	threads  []int32 // The preferred first, and before empty steps, which depend on the next byte.
	previous rune    // One of sorts.
	accepted bool    // Whether a match ended before the previous byte.
}

// The verdicts. On an edge, matched means that a match ends before its byte and no better one can follow.
const (
	unexplored int32 = -iota
	matched
	unmatched
	undecided // The text is not ASCII, or the automaton has grown too large.
)

const (
	endOfText = utf8.RuneSelf
	accepts   = endOfText + 1 // Not an edge: 1 in the row of a state that has accepted.
	edges     = accepts + 1
	maxStates = 256
)

// sorts has one character for all that look alike to ^, $ and \b. The first states are the starts after each of them.
var sorts = [...]rune{-1, '\n', ' ', 'a'}

func sortOf(c rune) int32 { return int32(2 - vector.Bit(c == '\n') + vector.Bit(syntax.IsWordChar(c))) }

func newAutomaton(program *syntax.Prog, searches bool) *automaton {
	prefix, _ := program.Prefix()
	a := &automaton{program: program, prefix: []byte(prefix), searches: searches, numbers: map[string]int32{}, visited: make([]bool, len(program.Inst))}
	for _, previous := range sorts {
		a.rowOf(automatonState{threads: []int32{int32(program.Start)}, previous: previous})
	}
	return a
}

// search tells whether there is a match.
func (a *automaton) search(text []byte) (verdict int32) {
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

// find returns the first match in ASCII text that starts at from or later. Trying each start could take quadratic time,
// so it gives up once it has spent its steps.
func (a *automaton) find(text []byte, from int, steps *int) (start, end int, verdict int32) {
	for start = from; start <= len(text); start++ {
		row, at := int32(0), start
		if end = -1; start > 0 {
			row = sortOf(rune(text[start-1])) * edges
		}
		for ; row >= 0; at++ {
			c := rune(endOfText)
			if at < len(text) {
				c = rune(text[at])
			}
			if row = a.follow(row, c); row == matched || row > 0 && a.next[row+accepts] != 0 {
				end = at
			}
		}
		if *steps -= at - start; row == undecided || *steps < 0 {
			return 0, 0, undecided
		}
		if end >= 0 {
			return start, end, matched
		}
	}
	return 0, 0, unmatched
}

func (a *automaton) follow(row int32, c rune) int32 {
	if edge := a.next[row+c]; edge != unexplored {
		return edge
	}
	return a.addEdge(row, c)
}

func (a *automaton) addEdge(row int32, c rune) int32 {
	threads, accepted := a.step(a.states[row/edges], c)
	if a.searches && a.program.StartCond()&syntax.EmptyBeginText == 0 {
		threads = append(threads, int32(a.program.Start))
	}
	edge := unmatched
	switch over := c == endOfText || len(threads) == 0; {
	case accepted && (over || a.searches):
		edge = matched
	case !over:
		if a.searches { // Their order does not matter then, and fewer states arise.
			slices.Sort(threads)
		}
		edge = a.rowOf(automatonState{slices.Compact(threads), sorts[sortOf(c)], accepted})
	}
	a.next[row+c] = edge
	return edge
}

// step returns the threads that pass a character, and whether one matches before it, which ends those less preferred.
func (a *automaton) step(from automatonState, c rune) (threads []int32, accepted bool) {
	if c == endOfText {
		c = -1
	}
	context, open := syntax.EmptyOpContext(from.previous, c), slices.Clone(from.threads)
	slices.Reverse(open)
	for clear(a.visited); len(open) > 0; {
		at := open[len(open)-1]
		if open = open[:len(open)-1]; a.visited[at] {
			continue
		}
		a.visited[at] = true
		switch inst := &a.program.Inst[at]; inst.Op {
		case syntax.InstMatch:
			return threads, true
		case syntax.InstFail:
		case syntax.InstAlt, syntax.InstAltMatch:
			open = append(open, int32(inst.Arg), int32(inst.Out))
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
	return threads, false
}

func (a *automaton) rowOf(state automatonState) int32 {
	key := string([]rune{state.previous, rune(vector.Bit(state.accepted))}) + string(vector.AsBytes(state.threads))
	if row, known := a.numbers[key]; known {
		return row
	}
	if len(a.states) == maxStates {
		return undecided
	}
	row := int32(len(a.next))
	a.states, a.next = append(a.states, state), append(a.next, make([]int32, edges)...)
	a.numbers[key], a.next[row+accepts] = row, int32(vector.Bit(state.accepted))
	return row
}
