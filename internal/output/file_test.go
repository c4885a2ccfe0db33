package output

import (
	"os"
	"path/filepath"
	"testing"
)

func TestFileChangesOnlyOnCommit(t *testing.T) {
	folder := t.TempDir()
	target, link := filepath.Join(folder, "target"), filepath.Join(folder, "link")
	if err := os.WriteFile(target, []byte("old"), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink(target, link); err != nil {
		t.Skip(err)
	}
	for _, want := range []string{"old", "new"} {
		f, err := Create(link)
		if err != nil {
			t.Fatal(err)
		}
		if _, err = f.WriteString("new"); err == nil && want == "new" {
			err = f.Commit()
		}
		if f.Discard(); err != nil {
			t.Fatal(err)
		}
		got, _ := os.ReadFile(target)
		info, _ := os.Stat(target)
		if entries, _ := os.ReadDir(folder); string(got) != want || len(entries) != 2 || info.Mode().Perm() != 0o600 {
			t.Errorf("got %q with mode %v among %v, want %q, still private, and no other file", got, info.Mode(), entries, want)
		}
	}
}
