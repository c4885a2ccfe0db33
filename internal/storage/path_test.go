package storage

import (
	"path/filepath"
	"testing"
)

func TestLocations(t *testing.T) {
	for location, want := range map[string]string{
		"/lake/":                "/lake",
		"file:/lake":            "/lake",
		"file:///a b/c%20d":     "/a b/c%20d",
		"FILE://localhost/lake": "/lake",
		"lake/../a:b":           must(filepath.Abs("a:b")),
		"s3://bucket":           "s3://bucket/",
		"s3a://bucket/a//b/":    "s3://bucket/a/b",
		"S3://bucket/a#b?c":     "s3://bucket/a#b?c",
	} {
		if got, err := Open(t.Context(), location, nil); err != nil || got.String() != want {
			t.Errorf("%s: got %v, %v", location, got, err)
		}
	}
	for location, want := range map[string]string{
		"":                          "empty",
		"hdfs://cluster/lake":       `"hdfs" is not supported`,
		"file://lake":               "cannot name a host",
		"s3:///lake":                "s3://bucket/path",
		"s3://key:dummy@bucket/a":   "credentials are options",
		"s3://key:dummy/x@bucket/a": "credentials are options",
	} {
		wantError(t, errorOf(Open(t.Context(), location, nil)), want)
	}
}

func TestWithin(t *testing.T) {
	root := must(Open(t.Context(), "s3://bucket/lake", nil))
	for uri, want := range map[string]bool{
		"s3://bucket/lake": true, "s3a://bucket/lake/a": true,
		"s3://bucket/lake2": false, "s3://bucket/lake/../a": false, "s3://other/lake/a": false, "/lake/a": false,
	} {
		if got := must(root.Resolve(uri)).Within(root); got != want {
			t.Errorf("%s: got %v", uri, got)
		}
	}
}

func FuzzChild(f *testing.F) {
	for _, name := range []string{"a", "", ".", "..", "../a", "a/b", "/a", "a\x00", "...", "%2e%2e"} {
		f.Add(name)
	}
	root := must(Open(f.Context(), "/lake/db", nil))
	f.Fuzz(func(t *testing.T, name string) {
		if child, err := root.Child(name); err == nil && (child.Parent() != root || child.Join() != child || child.Base() != name) {
			t.Errorf("%q leads to %s", name, child)
		}
	})
}
