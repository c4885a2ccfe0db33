package aggregate

import "github.com/tarnlake/tarn/internal/vector"

// Tree is a segment tree of a call's states. A frame of its leaves is at most two nodes of each level.
type Tree struct {
	call   Call
	levels []*States // Each has a group for two of the one before. They are made when a frame needs them.
	height int

	rest          Frames
	groups, nodes []int32
}

// NewTree returns the tree whose leaves are the groups of some states of one call, which is not holistic.
func NewTree(leaves *States) *Tree {
	return &Tree{call: leaves.results[0].Call, levels: []*States{leaves}, height: 1}
}

func (t *Tree) addLevel(groups int) *States {
	if t.height++; t.height > len(t.levels) {
		t.levels = append(t.levels, New([]Call{t.call}))
	}
	t.levels[t.height-1].Restart(groups)
	return t.levels[t.height-1]
}

func (t *Tree) prepare(rows *vector.Batch) error {
	t.height, t.groups = 0, vector.Sequence(t.groups, 0, rows.Len)
	return t.addLevel(rows.Len).Update(t.groups, rows.Columns, rows.Len)
}

func (t *Tree) grow() error {
	below := t.levels[t.height-1]
	t.nodes, t.groups = vector.Sequence(t.nodes, 0, below.count&^1), vector.Resize(t.groups, below.count&^1)
	for i := range t.groups {
		t.groups[i] = int32(i / 2)
	}
	return t.addLevel(below.count/2).Merge(t.groups, below.Partial(t.nodes))
}

// Add adds the leaves from up to to to the first group of states.
func (t *Tree) Add(states *States, from, to int) error {
	return t.addTo(states, 0, Frames{[]int32{int32(from)}, []int32{int32(to)}})
}

func (t *Tree) addTo(states *States, first int, frames Frames) error {
	t.rest = Frames{append(t.rest.From[:0], frames.From...), append(t.rest.To[:0], frames.To...)}
	for level, more := 0, true; more; level++ {
		if level == t.height {
			if err := t.grow(); err != nil {
				return err
			}
		}
		if more = t.climb(first); len(t.nodes) == 0 {
			continue
		}
		if err := states.Merge(t.groups, t.levels[level].Partial(t.nodes)); err != nil {
			return err
		}
	}
	return nil
}

// climb lists the nodes at the ends of the frames whose siblings lie outside, and moves the rest up a level.
// It reports whether there is any.
func (t *Tree) climb(first int) (more bool) {
	room, found := 2*len(t.rest.From)+1, int32(0)
	groups, nodes := vector.Resize(t.groups, room), vector.Resize(t.nodes, room)
	for i, from := range t.rest.From {
		to := t.rest.To[i]
		if from >= to {
			continue
		}
		groups[found], nodes[found] = int32(first+i), from
		found += from & 1
		groups[found], nodes[found] = int32(first+i), to-1
		found += to & 1
		t.rest.From[i], t.rest.To[i] = (from+1)/2, to/2
		more = more || (from+1)/2 < to/2
	}
	t.groups, t.nodes = groups[:found], nodes[:found]
	return more
}
