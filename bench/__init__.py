"""Times Tarn beside its peers. README.md describes the suites."""
