package expr_test

import (
	"cmp"
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tarnlake/tarn/sql/aggregate"
	"github.com/tarnlake/tarn/sql/function"
)

var update = flag.Bool("update", false, "rewrite the manual's tables of functions")

// manualTables has a row for each function, with its aliases.
func manualTables(all []function.Info) string {
	var text strings.Builder
	group := ""
	for _, info := range all {
		if info.AliasOf != "" {
			continue
		}
		if info.Group != group {
			group = info.Group
			text.WriteString("\n### " + group + "\n\n| Function | Result |\n|---|---|\n")
		}
		text.WriteString("| `" + info.Signature + "`")
		for _, alias := range all {
			if alias.AliasOf == info.Name {
				text.WriteString(", `" + alias.Name + "`")
			}
		}
		text.WriteString(" | " + strings.TrimSuffix(info.Summary, ".") + " |\n")
	}
	return text.String()
}

func TestManualListsEveryFunction(t *testing.T) {
	const path, marker = "../../docs/functions.md", "-update -->\n"
	manual, err := os.ReadFile(path)
	prose, tables, found := strings.Cut(string(manual), marker)
	if err != nil || !found {
		t.Fatal("the manual has no tables:", err)
	}
	want := manualTables(slices.Concat(function.List(), aggregate.List()))
	if *update {
		err = os.WriteFile(path, []byte(prose+marker+want), 0o644)
	} else if tables != want {
		t.Error("docs/functions.md is out of date; run this test with -update")
	}
	if err != nil {
		t.Fatal(err)
	}
}

func TestEveryFunctionHasACase(t *testing.T) {
	paths, _ := filepath.Glob("testdata/*.txt")
	called, call := map[string]bool{}, regexp.MustCompile(`(\w+)\(`)
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		for _, line := range regexp.MustCompile(`(?m)^> .*`).FindAllString(string(text), -1) {
			for _, name := range call.FindAllStringSubmatch(line, -1) {
				called[name[1]] = true
			}
		}
	}
	for _, info := range function.List() {
		first := cmp.Or(info.AliasOf, info.Name)
		called[first] = called[first] || called[info.Name]
	}
	for _, info := range function.List() {
		if info.AliasOf == "" && !called[info.Name] {
			t.Errorf("%s has no case in testdata", info.Name)
		}
	}
}
