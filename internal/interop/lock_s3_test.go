//go:build external

package interop

import (
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tarnlake/tarn/internal/storage"
	"github.com/tarnlake/tarn/snapshot"
)

// download copies a folder to local disk.
func download(t *testing.T, from storage.Path, to string) {
	check(t, os.MkdirAll(to, 0o700))
	for _, member := range must(from.List(t.Context())) {
		if source, target := from.Join(member.Name), filepath.Join(to, member.Name); member.Dir {
			download(t, source, target)
		} else {
			check(t, os.WriteFile(target, must(source.ReadAll(t.Context())), 0o600))
		}
	}
}

// counter turns the events of [totals] into rows.
type counter struct {
	last            int
	counts, amounts [eventKeys]int
}

func isKept(count int) bool { return count%3 != 0 }

// next returns some more events, and the changes that they make to the totals that are kept.
func (c *counter) next(n int) (events, changes []row) {
	for range n {
		c.last++
		k := c.last * c.last % eventKeys
		c.counts[k]++
		c.amounts[k] += c.last
		change := row{k}
		if isKept(c.counts[k]) {
			change = row{k, c.counts[k], c.amounts[k]}
		}
		events, changes = append(events, row{k, 1, c.last}), append(changes, change)
	}
	return events, changes
}

func TestExternalLockedWriterBesideTheCompanionOnS3(t *testing.T) {
	const location, checkpoints, maxRuns = "s3://test/lake", 24, 12 // Without compaction, each checkpoint would add a run.
	writer, endpoint, server := startClient(t, "1.3.1", "Asia/Shanghai"), startSeaweed(t), startPostgres(t)
	createBucket(t, endpoint)
	s3Options := map[string]string{
		"s3.endpoint": endpoint, "s3.access-key": accessKey, "s3.secret-key": secretKey, "s3.path.style.access": "true",
	}
	with := func(base, more map[string]string) map[string]string {
		maps.Copy(more, base)
		return more
	}
	tables := map[string]map[string]string{
		"merged":  {"snapshot.num-retained.min": "10", "snapshot.num-retained.max": "20"},
		"sums":    {"merge-engine": "aggregation", "fields.default-aggregate-function": "sum"},
		"vectors": {"deletion-vectors.enabled": "true", "changelog-producer": "lookup"},
	}
	// The tables start in a filesystem catalog, and are registered as docs/lock.md says for this version.
	writer.do("open", with(s3Options, map[string]string{"warehouse": location}))
	writer.do("create-database", "live")
	for name, options := range tables {
		writer.do("create", "live."+name, with(map[string]string{"bucket": "2", "write-only": "true"}, options))
	}
	writer.do("open", with(s3Options, server.catalogOptions(location, "")))
	server.exec("INSERT INTO paimon_tables (catalog_key, database_name, table_name) " +
		"VALUES ('jdbc', 'live', 'merged'), ('jdbc', 'live', 'sums'), ('jdbc', 'live', 'vectors')")

	root := must(storage.Open(t.Context(), location, s3Options))
	branch := func(name string) *snapshot.Branch { return snapshot.Main(root.Join("live.db", name)) }
	watcher := startCompanion(t, location, []string{
		"AWS_ENDPOINT_URL=" + endpoint, "AWS_ACCESS_KEY_ID=" + accessKey, "AWS_SECRET_ACCESS_KEY=" + secretKey,
	}, "--lock", server.javaURL())
	var source counter
	mostRuns := map[string]int{}
	for checkpoint := 1; checkpoint <= checkpoints; checkpoint++ {
		beat := time.After(time.Second)
		events, changes := source.next(eventsPerSecond)
		for name, rows := range map[string][]row{"merged": changes, "sums": events, "vectors": changes} {
			writer.send("write", "live."+name, checkpoint, rows)
		}
		if checkpoint%5 == 0 {
			time.Sleep(rand.N(time.Second))
			watcher.restart()
		}
		for name := range tables {
			writer.receive()
			mostRuns[name] = max(mostRuns[name], shapeOf(t, branch(name)).sortedRuns)
		}
		<-beat
	}
	await(t, "level 0 to be compacted", func() bool { return shapeOf(t, branch("vectors")).levelZero == 0 })
	if watcher.stop(); strings.Contains(watcher.log.String(), "s3cret") {
		t.Error("the log has the password")
	}

	t.Logf("at most %v sorted runs", mostRuns)
	dir := t.TempDir()
	download(t, root, dir)
	kept := totals(source.last, isKept)
	for name, want := range map[string][]row{"merged": kept, "sums": totals(source.last, anyCount), "vectors": kept} {
		if mostRuns[name] > maxRuns {
			t.Errorf("%s had %d sorted runs", name, mostRuns[name])
		}
		v := bothRead(t, dir, "live."+name, want)
		if fault := difference(table{v.Columns, writer.do("read", "live."+name)}, v.table); fault != "" {
			t.Errorf("the writer reads from %s %s", name, fault)
		}
		if name == "vectors" {
			checkReplay(t, dir, v)
		}
	}
}
