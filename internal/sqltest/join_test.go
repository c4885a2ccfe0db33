package sqltest

import (
	"slices"
	"testing"
)

// ownerJoin has five ids on its build side, 1785 to 1789, all of one partition.
const ownerJoin = "SELECT l.code FROM @ l JOIN heads h ON l.id = h.id WHERE h.owner = 357"

func TestEachStrategyGivesWayToTheNext(t *testing.T) {
	for i, strategy := range []string{"COLOCATE", "BUCKET_SHUFFLE", "BROADCAST", "PARTITIONED"} {
		javaDatabase(t, "ladder").eachMode(t, readModes, ownerJoin, func(_ string, m measured) {
			m.gave(20)
			m.shows("INNER JOIN(" + strategy + ")")
			m.between("buckets", m.buckets(), 1, 5)
		}, strategySwitches[:i]...)
	}
}

func TestEqualitiesCarryPredicatesAcrossJoins(t *testing.T) {
	const query = "SELECT l.code FROM heads h JOIN @ l WHERE l.id = h.id AND h.id = 1777"
	plain := slices.Concat(strategySwitches[:2], []string{"runtime_filter_mode=OFF"})
	ladder := javaDatabase(t, "ladder")
	ladder.eachMode(t, readModes, query, func(table string, m measured) {
		m.gave(4)
		m.equal("buckets", m.buckets(), 1)
		m.between("files removed", m.removedFiles("bucket"), 28*filesPerBucket(table), 56)
	}, plain...)
	ladder.eachMode(t, readModes, query, func(_ string, m measured) {
		m.gave(4)
		m.equal("buckets", m.buckets(), 32)
	}, append(plain, "enable_infer_predicate=false")...)
}

func TestRuntimeFiltersEnterTheLadderAtTheTop(t *testing.T) {
	// Each build side is a row or two of heads. Its filter says nothing of the key, so nothing can be inferred.
	for _, c := range []struct {
		name, on, kind string
		rows           int
		least, most    int64 // Buckets.
	}{
		{"partitions by IN", "l.dt = concat('2025010', h.id % 5) AND h.id IN (2, 4)", "IN", 10_000, 16, 16},
		{"partitions by bloom", "l.dt = concat('2025010', h.id % 5) AND h.id IN (2, 4)", "BLOOM_FILTER", 10_000, 16, 16},
		{"partitions by range", "l.dt = concat('2025010', h.id % 5) AND h.id IN (2, 4)", "MIN_MAX", 10_000, 24, 24},
		{"buckets", "l.id = h.owner * 5 + 1 AND h.id IN (3, 4990)", "IN", 8, 2, 4},
		{"buckets by default", "l.id = h.owner * 5 + 1 AND h.id IN (3, 4990)", "IN_OR_BLOOM_FILTER", 8, 2, 4},
		{"key ranges", "l.id = h.owner * 5 + 1 AND h.id IN (1300, 2400)", "MIN_MAX", 8, 8, 8},
		{"a bloom index", "l.code = concat('c1', h.id) AND h.id IN (2345, 4990)", "IN", 2, 2, 5},
		{"an empty build side", "l.score = h.id AND h.owner % 2 = 2", "MIN_MAX", 0, 0, 0},
	} {
		t.Run(c.name, func(t *testing.T) {
			query := "SELECT l.ts FROM @ l JOIN [broadcast] heads h ON " + c.on + " WHERE l.line < 9"
			javaDatabase(t, "ladder").eachMode(t, readModes, query, func(_ string, m measured) {
				m.gave(c.rows)
				m.between("buckets", m.buckets(), c.least, c.most)
				if c.rows > 0 {
					m.between("files removed", m.removedFiles("runtime filter"), 32-c.most, 64)
				}
			}, "runtime_filter_type="+c.kind, "disable_join_reorder=true")
		})
	}
}

func TestBucketShuffleOpensOnlyBucketsThatGetRows(t *testing.T) {
	ladder, settings := javaDatabase(t, "ladder"), []string{"runtime_filter_mode=OFF", "disable_join_reorder=true"}
	const side = " JOIN (SELECT owner * 5 + 1 AS id FROM heads WHERE id = 1777) h ON l.id = h.id"
	for kind, buckets := range map[string]int64{"INNER": 4, "RIGHT OUTER": 4, "LEFT OUTER": 32, "FULL OUTER": 32} {
		ladder.eachMode(t, readModes, "SELECT l.code FROM @ l "+kind+side, func(table string, m measured) {
			m.shows(kind + " JOIN(BUCKET_SHUFFLE)")
			m.gave(choose(buckets == 4, 4, choose(table == "mor$ro", 20_100, 20_000)))
			m.equal("buckets, counted in each partition", m.buckets(), buckets)
		}, settings...)
	}
}

func TestALimitStopsTheProbeSide(t *testing.T) {
	for i := range 3 {
		query := "SELECT l.code FROM @ l JOIN heads h ON l.id = h.id LIMIT 3"
		javaDatabase(t, "ladder").eachMode(t, readModes, query, func(_ string, m measured) {
			m.gave(3)
			m.equal("buckets", m.buckets(), 1)
		}, strategySwitches[:i]...)
	}
}

func TestTopKWorksThroughAJoin(t *testing.T) {
	query := "SELECT l.id, l.line, l.code, h.owner FROM @ l JOIN [broadcast] heads h ON l.id = h.id ORDER BY l.ts DESC, l.line LIMIT 2"
	javaDatabase(t, "ladder").eachMode(t, readModes, query, func(_ string, m measured) {
		m.gaveRows("4999 1 c08324 999", "4999 2 c16243 999")
		m.shows("fetch: code")
		m.between("buckets", m.buckets(), 1, 8)
		m.between("files removed", m.removedFiles("topk"), 24, 64)
	})
}
