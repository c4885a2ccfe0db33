package snapshot

import (
	"cmp"
	"strings"
	"testing"

	"github.com/tarnlake/tarn/internal/storage"
)

// Partition folders are tested by finding every file of the tables that Java wrote.

func TestFilesStayInTheTableOrItsExternalPaths(t *testing.T) {
	table := must(storage.Open(t.Context(), "/lake/d.db/t", nil))
	external := Options{externalPathsOption: "hdfs://unknown, s3a://cold/t"}
	for _, c := range []struct {
		options  Options
		bucket   int
		name     string
		external string
		want     string // A path, or a part of an error.
	}{
		{bucket: 3, want: "/lake/d.db/t/bucket-3/f"},
		{bucket: postponeBucket, want: "/lake/d.db/t/bucket-postpone/f"},
		{options: Options{dataFolderOption: "data"}, want: "/lake/d.db/t/data/bucket-0/f"},
		{options: Options{dataFolderOption: "../u"}, want: "outside the table's folder"},
		{options: Options{dataFolderOption: "s3://cold"}, want: "outside the table's folder"},
		{name: "../../u/bucket-0/f", want: "not a valid name"},
		{external: "file:/lake/d.db/t/elsewhere/f", want: "/lake/d.db/t/elsewhere/f"},
		{external: "file:/lake/d.db/t/../u/f", want: "outside the table"},
		{options: external, external: "s3://cold/t/bucket-0/f", want: "s3://cold/t/bucket-0/f"},
		{options: external, external: "s3://cold/t2/f", want: "outside the table"},
		{options: external, external: "hdfs://unknown/f", want: `"hdfs" is not supported`},
	} {
		entry := &Entry{Bucket: c.bucket, File: DataFile{Name: cmp.Or(c.name, "f"), ExternalPath: c.external}}
		got, err := NewLayout(table, &Schema{Options: c.options}).DataFile(entry)
		if !strings.Contains(c.want, "/") {
			wantError(t, err, c.want)
		} else if err != nil || got.String() != c.want {
			t.Errorf("%+v: got %s, %v", c, got, err)
		}
	}
}

func TestReadersAlsoAdmitTheWarehouseAndEarlierExternalPaths(t *testing.T) {
	layout := NewLayout(must(storage.Open(t.Context(), "/lake/d.db/t", nil)), &Schema{})
	layout.Admit([]*Schema{{Options: Options{externalPathsOption: "file:/cold/t"}}})
	for path, admitted := range map[string]bool{
		"file:/lake/e.db/u/f": true, "file:/cold/t/bucket-0/f": true, "file:/cold/f": false, "file:/lake/../f": false, "file:/lake2/f": false,
	} {
		if _, err := layout.DataFile(&Entry{File: DataFile{Name: "f", ExternalPath: path}}); (err == nil) != admitted {
			t.Errorf("%s gives the error %v", path, err)
		}
	}
}
