package catalog

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/tarnlake/tarn/internal/storage"
)

func TestADatabaseIsElsewhereOnlyIfThatIsCertain(t *testing.T) {
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	ours, other := t.TempDir(), t.TempDir()
	for _, err := range []error{
		os.Mkdir(filepath.Join(ours, "d.db"), 0o700), os.Mkdir(filepath.Join(other, "d.db"), 0o700), os.Symlink(ours, filepath.Join(other, "link")),
	} {
		if err != nil {
			t.Fatal(err)
		}
	}
	for _, c := range []struct {
		warehouse, location string
		want                bool
	}{
		{ours, "", false},
		{ours, "file:" + ours + "/d.db", false},
		{ours, "file://" + other + "/link/d.db", false},
		{ours, other + "/mounted/d.db", false},
		{ours, other, false},
		{ours, other + "/d.db", true},
		{ours, "s3://bucket/lake/d.db", true},
		{"s3://bucket/lake/", "s3a://bucket/lake/d.db", false},
		{"s3a://bucket/lake", "s3://bucket/lake/d.db", false},
		{"s3://bucket/copy", "s3://bucket/lake/d.db", true},
	} {
		root, err := storage.Open(t.Context(), c.warehouse, map[string]string{"s3.endpoint": "http://127.0.0.1:1", "s3.access-key": "dummy", "s3.secret-key": "dummy"})
		if err != nil {
			t.Fatal(err)
		}
		if got := isElsewhere(c.location, root.Join("d.db")); got != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}
