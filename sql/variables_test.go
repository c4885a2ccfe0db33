package sql

import (
	"os"
	"reflect"
	"regexp"
	"slices"
	"testing"
)

func TestEachSettingHasOneVariable(t *testing.T) {
	original := defaultVariables()
	setBy := map[string][]string{}
	for _, v := range variableTable() {
		changed := original
		for _, text := range []string{"77", "3", "true", "false", "OFF", "UTC"} {
			if v.assign(&changed, text) == nil && changed != original {
				break
			}
		}
		for field, value := range reflect.ValueOf(changed.Settings).Fields() {
			if !value.Equal(reflect.ValueOf(original.Settings).FieldByIndex(field.Index)) {
				setBy[field.Name] = append(setBy[field.Name], v.name)
			}
		}
		if changed == original || v.assign(&changed, v.defaultText()) != nil || changed != original {
			t.Errorf("%s cannot be changed and set back to its default", v.name)
		}
	}
	for field := range reflect.TypeOf(original.Settings).Fields() {
		if len(setBy[field.Name]) != 1 {
			t.Errorf("Settings.%s is set by %q, want one variable", field.Name, setBy[field.Name])
		}
	}
}

func TestTheManualListsEachVariableAndItsDefault(t *testing.T) {
	manual, err := os.ReadFile("../docs/variables.md")
	if err != nil {
		t.Fatal(err)
	}
	dependOnMachine := []string{"exec_mem_limit", "parallel_pipeline_task_num"}
	var listed []string
	for _, row := range regexp.MustCompile("(?m)^\\| `(\\w+)` \\| `?([^|`]*)`? \\|").FindAllStringSubmatch(string(manual), -1) {
		listed = append(listed, row[1])
		if v, err := findVariable(row[1]); err == nil && !slices.Contains(dependOnMachine, v.name) && row[2] != v.defaultText() {
			t.Errorf("the manual gives %s the default %s, not %s", v.name, row[2], v.defaultText())
		}
	}
	if slices.Sort(listed); !slices.Equal(listed, variableNames()) {
		t.Errorf("the manual lists %q, want %q", listed, variableNames())
	}
}
