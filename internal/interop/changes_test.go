package interop

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// install puts a copy of a recorded table at db.t in the warehouse dir, and returns its folder and Java's answer.
func install(t *testing.T, dir, name string) (string, view) {
	t.Helper()
	folder := filepath.Join(dir, "db.db", "t")
	check(t, os.RemoveAll(folder))
	check(t, os.CopyFS(folder, os.DirFS(filepath.Join(warehouse, strings.Replace(name, ".", ".db/", 1)))))
	views := recordedViews()
	v := views[slices.IndexFunc(views, func(v view) bool { return v.from() == name })]
	v.Table = "db.t"
	return folder, v
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestARecreatedTableIsReadAfresh(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	_, first := install(t, dir, "cases.lefts")
	session := defaults.session(t, open(t, dir, nil))
	first.check(t, session)
	_, second := install(t, dir, "cases.rights") // Its schema and snapshot have the same ids.
	second.check(t, session)
}

func TestASchemaChangeWithoutASnapshotIsSeen(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	folder, after := install(t, dir, "cases.evolved_merged")
	newest, aside := slices.Max(must(filepath.Glob(folder+"/schema/*"))), filepath.Join(t.TempDir(), "schema")
	check(t, os.Rename(newest, aside))
	session := defaults.session(t, open(t, dir, nil))
	if before := must(query(t.Context(), session, "SELECT * FROM db.t")); len(before.Columns) != len(after.Columns)-1 {
		t.Errorf("before the change, the columns are %v", before.Columns)
	}
	check(t, os.Rename(aside, newest))
	after.check(t, session)
}

// Each file in turn is lost or cut short, as by expiry: after one statement is planned, and before the next.
func TestALostOrCutFileGivesTheWholeAnswerOrAnErrorWithItsName(t *testing.T) {
	t.Parallel()
	damages := map[string]func(path string, size int) error{
		"removed": func(path string, _ int) error { return os.Remove(path) },
		"emptied": func(path string, _ int) error { return os.Truncate(path, 0) },
		"halved":  func(path string, size int) error { return os.Truncate(path, int64(size/2)) },
	}
	for _, name := range []string{"cases.dv64", "cases.evolved_merged", "cases.partition_keyed", "cases.bucket_unaware", "formats.mixed"} {
		dir, failures := t.TempDir(), 0
		folder, v := install(t, dir, name)
		session := defaults.session(t, open(t, dir, nil))
		for _, path := range filesButSnapshotsAndSchemas(t, folder) {
			whole := must(os.ReadFile(path))
			for how, damage := range damages {
				judge := func(got table, err error) {
					if err == nil && v.difference(got) != "" || err != nil && !strings.Contains(err.Error(), filepath.Base(path)) {
						t.Errorf("%s with %s %s: %d rows, error %v", name, path, how, len(got.Rows), err)
					} else if err != nil {
						failures++
					}
				}
				planned := must(session.Query(t.Context(), "SELECT * FROM db.t"))
				check(t, damage(path, len(whole)))
				judge(read(t.Context(), planned))
				judge(query(t.Context(), session, "SELECT * FROM db.t"))
				check(t, os.WriteFile(path, whole, 0o600))
			}
		}
		if failures == 0 {
			t.Errorf("%s: no damage was noticed", name)
		}
	}
}

// Without its newest snapshot or schema a table is whole, as after a rollback, so those are left alone.
func filesButSnapshotsAndSchemas(t *testing.T, folder string) (paths []string) {
	check(t, filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && !strings.HasPrefix(entry.Name(), "snapshot-") && !strings.HasPrefix(entry.Name(), "schema-") {
			paths = append(paths, path)
		}
		return err
	}))
	return paths
}
