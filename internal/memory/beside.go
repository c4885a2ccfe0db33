package memory

// HoldBesideQueries changes the bytes that a server holds outside any budget, as for parsed statements. They count in
// [InUse], so the cache and the operators leave room for them.
func HoldBesideQueries(change int64) { process.add(change, 0) }
