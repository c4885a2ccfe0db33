// Package sqltest tests the whole engine through the sql package, in two ways.
//
// TestRandomQueries runs random queries on tables with random histories, under random settings, and compares the rows
// with a plain model's. A failure prints the settings, the query and the histories. To try other seeds, or to keep
// a seed's tables for the shell:
//
//	go test ./internal/sqltest -run Random -seed 1000 -seeds 200
//	go test ./internal/sqltest -run Random -seed 1017 -seeds 1 -keep /tmp/lake
//
// The other tests count the files, buckets and bytes that queries read.
package sqltest
