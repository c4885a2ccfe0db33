package compact

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tarnlake/tarn/internal/datafile"
	"github.com/tarnlake/tarn/internal/types"
	"github.com/tarnlake/tarn/lsm"
	"github.com/tarnlake/tarn/lsm/engine"
	"github.com/tarnlake/tarn/snapshot"
)

// cheapBytes of older runs are worth rewriting for the sake of an exact fold.
const cheapBytes = 256 << 20

// mergePlanner turns the picked runs of a bucket into tasks, in the order of their keys.
type mergePlanner struct {
	*table
	*Plan
	entries map[*snapshot.DataFile]*snapshot.Entry
	deeper  []*datafile.File // Those that were not picked.
	full    bool
	waiting []lsm.Section // To be rewritten together.
}

func (t *table) planMerge(p *Plan, mode Mode) error {
	runs := lsm.SortedRuns(p.Files)
	if t.engine.Lookup && runs[0].Level == 0 {
		p.Urgency = Invisible
	} else if len(runs) > t.policy.StopTrigger {
		p.Urgency = Overdue
	}
	pick := t.policy.Pick(runs, t.now)
	if mode == Full {
		pick = t.policy.All(runs, "a full compaction is due")
	}
	if p.settled = len(runs) == 1 && runs[0].Level == t.policy.All(runs, "").Level; pick.Runs == 0 {
		return nil
	}
	m := &mergePlanner{table: t, Plan: p, full: mode == Full, entries: map[*snapshot.DataFile]*snapshot.Entry{}}
	var all []*snapshot.Entry
	for _, run := range runs {
		all = append(all, run.Files...)
	}
	files, err := t.open(all)
	if err != nil {
		return err
	}
	for _, e := range all {
		m.entries[&e.File] = e
	}
	if t.vectors && slices.ContainsFunc(files, t.mayLackVectors) {
		pick = t.policy.All(runs, "it has files from before deletion vectors were switched on")
	}
	picked := 0
	for _, run := range runs[:pick.Runs] {
		picked += len(run.Files)
	}
	if rest := files[picked:]; len(rest) > 0 && sizeOf(rest) <= cheapBytes && t.foldsUnevenly(files[:picked]) {
		pick, picked = t.policy.All(runs, pick.Reason), len(files)
	}
	p.Level, p.Reason, m.deeper = pick.Level, pick.Reason, files[picked:]
	m.addSections(lsm.Sections(files[:picked]))
	p.settled = m.toTop()
	return nil
}

// mayLackVectors reports whether a file may replace deeper rows that no vector deletes. Readers tell by its schema,
// which rewriting it alone would hide.
func (t *table) mayLackVectors(f *datafile.File) bool {
	return f.Level > 0 && f.Level < t.policy.TopLevel && !f.WrittenWith(vectorsOption)
}

// foldsUnevenly reports whether folding some newer files without the older ones, as Java does, could change a row:
// an older record may belong between theirs, or a retraction may be meant for it.
func (t *table) foldsUnevenly(newer []*datafile.File) bool {
	e := t.engine
	if !e.Folds() || e.Lookup {
		return false
	}
	for key, value := range t.schema.Options {
		if strings.HasSuffix(key, ".count-limit") || value == "merge_map_with_keytime" {
			return true // What a newer record does depends on what the older ones hold.
		}
		if e.Name == engine.PartialUpdate && strings.HasSuffix(key, "aggregate-function") {
			return true // Its sequence groups order what is aggregated.
		}
	}
	return len(e.Sequence) > 0 || slices.ContainsFunc(newer, (*datafile.File).MayRetract)
}

func (m *mergePlanner) toTop() bool { return len(m.deeper) == 0 }

// addSections rewrites what overlaps, and small files with their neighbours. No output may span a file that is kept.
func (m *mergePlanner) addSections(sections []lsm.Section) {
	for _, section := range sections {
		if len(section) > 1 {
			m.waiting = append(m.waiting, section)
			continue
		}
		for _, file := range section[0] {
			// A bucket that is fully compacted is left alone, whatever the size of its files.
			if file.Size < m.smallSize && !m.settled {
				m.waiting = append(m.waiting, lsm.Section{{file}})
			} else {
				m.flush()
				m.addLone(file)
			}
		}
	}
	m.flush()
}

func (m *mergePlanner) flush() {
	switch {
	case len(m.waiting) == 1 && len(m.waiting[0]) == 1:
		m.addLone(m.waiting[0][0][0])
	case len(m.waiting) > 0:
		m.addTask(joinSections(m.waiting), true)
	}
	m.waiting = nil
}

// joinSections lays sections end to end. The largest runs join up, since the work is cut along the largest.
// The others go oldest first, which is the order that each key's records have to be put in.
func joinSections(sections []lsm.Section) (joined lsm.Section) {
	for _, section := range sections {
		slices.SortStableFunc(section, func(a, b lsm.Run) int { return cmp.Compare(rowsOf(b), rowsOf(a)) })
		slices.SortStableFunc(section[1:], func(a, b lsm.Run) int { return cmp.Compare(a[0].MinSequence, b[0].MinSequence) })
		for i, run := range section {
			if i == len(joined) {
				joined = append(joined, nil)
			}
			joined[i] = append(joined[i], run...)
		}
	}
	return joined
}

// addLone plans a file that overlaps no other picked one.
func (m *mergePlanner) addLone(file *datafile.File) {
	switch alone := (lsm.Section{{file}}); {
	case m.mustRewrite(file):
		m.addTask(alone, true)
	case file.Level != m.Level:
		m.addTask(alone, false)
	}
}

func (m *mergePlanner) mustRewrite(file *datafile.File) bool {
	e, looksUp := m.engine, m.engine.Lookup && file.Level == 0
	switch {
	case m.schema.Options.Bool(forceRewriteOption, false), m.expiry.flags(file), m.full && file.Deletions != nil:
		return true
	case file.MayRetract() && !m.settled && (m.toTop() || looksUp && (m.vectors || e.IgnoreDeletes)):
		return true
	}
	// Unless the newest record always wins, the file's records have to take in those that they replace.
	return looksUp && !m.toTop() && (e.Name != engine.Deduplicate || len(e.Sequence) > 0)
}

func (m *mergePlanner) addTask(section lsm.Section, rewrites bool) {
	k := &task{plan: m.Plan, section: section, files: slices.Concat(section...), rewrites: rewrites}
	k.looksUp = m.engine.Lookup && m.producer != fullProducer && slices.ContainsFunc(k.files, func(f *datafile.File) bool { return f.Level == 0 })
	k.logs = m.producer == lookupProducer && k.looksUp || m.producer == fullProducer && m.toTop()
	k.dropsRetractions = m.toTop() || m.vectors
	if k.looksUp {
		k.deeper = runsAround(m.deeper, k.files)
	}
	for _, file := range k.files {
		if rewrites {
			m.Rewrite = append(m.Rewrite, m.entries[file.DataFile])
		} else {
			m.Upgrade = append(m.Upgrade, m.entries[file.DataFile])
		}
	}
	if rewrites || k.logs || m.vectors && len(k.deeper) > 0 {
		m.tasks = append(m.tasks, k)
	}
}

// runsAround returns, by level, those of deeper that may share a key with the level-0 files among picked.
func runsAround(deeper, picked []*datafile.File) (runs lsm.Section) {
	var first, last []types.Value
	for _, file := range picked {
		if file.Level == 0 && (first == nil || types.CompareKeys(file.First, first) < 0) {
			first = file.First
		}
		if file.Level == 0 && (last == nil || types.CompareKeys(file.Last, last) > 0) {
			last = file.Last
		}
	}
	around := slices.DeleteFunc(slices.Clone(deeper), func(f *datafile.File) bool {
		return types.CompareKeys(f.Last, first) < 0 || types.CompareKeys(f.First, last) > 0
	})
	for _, run := range groupBy(around, func(f *datafile.File) int { return f.Level }) {
		slices.SortFunc(run, func(a, b *datafile.File) int { return types.CompareKeys(a.First, b.First) })
		runs = append(runs, run)
	}
	return runs
}

func rowsOf(files []*datafile.File) (rows int64) {
	for _, file := range files {
		rows += file.Rows
	}
	return rows
}

func sizeOf(files []*datafile.File) (size int64) {
	for _, file := range files {
		size += file.Size
	}
	return size
}
