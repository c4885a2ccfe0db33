package layers

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/tarnlake/tarn/"

// order lists the product's packages. Each may import only those before it.
var order = strings.Fields(`
	internal/fault internal/suggest internal/bitmap
	internal/types internal/cache internal/storage internal/memory internal/schedule internal/metrics
	internal/vector internal/vector/arrowbatch internal/binaryrow internal/rowset internal/hashtable
	internal/predicate internal/spill internal/sorter
	internal/format internal/format/variant internal/format/parquet internal/format/orc internal/format/avro internal/deletionvector internal/fileindex internal/output
	snapshot snapshot/commit snapshot/expire internal/doris
	internal/datafile internal/systemtable
	lsm/engine lsm
	scan
	internal/tabledef lake/catalog/jdbc lake/catalog/rest lake/catalog lake/compact lake/write
	lake lake/load lake/watch
	sql/syntax sql/function sql/expr sql/aggregate sql/plan sql/optimize sql/exec sql/explain sql/ddl sql/infoschema
	sql
	sql/serving sql/driver sql/mysql sql/flight sql/web sql/task cmd/tarn
`)

// forTestsOnly reports whether a package serves tests or benchmarks. It may import anything, and the product may not import it.
func forTestsOnly(name string) bool {
	return slices.ContainsFunc(strings.Split(name, "/"), func(folder string) bool {
		return strings.HasSuffix(folder, "test") || slices.Contains([]string{"bench", "interop", "layers", "testdata"}, folder)
	})
}

func TestImportsPointOneWay(t *testing.T) {
	root, imports := os.DirFS("../.."), 0
	err := fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != "." && (forTestsOnly(name) || strings.HasPrefix(entry.Name(), ".")):
			return fs.SkipDir
		case !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go"):
			return nil
		}
		place := slices.Index(order, path.Dir(name))
		if place < 0 {
			t.Errorf("%s needs a place in this test's order", path.Dir(name))
			return nil
		}
		for _, imported := range ownImports(t, root, name) {
			imports++
			if !slices.Contains(order[:place], imported) {
				t.Errorf("%s imports %s, which does not come before it", name, imported)
			}
		}
		return nil
	})
	if err != nil || imports == 0 {
		t.Errorf("checked %d imports (error: %v)", imports, err)
	}
}

// ownImports returns the packages of this module that a file imports, whatever its build tags.
func ownImports(t *testing.T, root fs.FS, name string) (packages []string) {
	source, err := fs.ReadFile(root, name)
	if err != nil {
		t.Fatal(err)
	}
	file, err := parser.ParseFile(token.NewFileSet(), name, source, parser.ImportsOnly)
	if err != nil {
		t.Fatal(err)
	}
	for _, spec := range file.Imports {
		if imported, own := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), module); own {
			packages = append(packages, imported)
		}
	}
	return packages
}
