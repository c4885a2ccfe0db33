// Package interop holds tests that compare Tarn, through its public API, with Java Paimon and DuckDB.
//
// Plain tests use the answers recorded in the top-level testdata folder. Those under the build tag "external" run
// other programs, and their names start with TestExternal. They need Java 17, Maven, Python 3.11 and
// SeaweedFS's weed on the PATH.
package interop
