package function

// SeveralRowsName is the function that takes the number of a scalar subquery's rows. It is false, or fails.
const SeveralRowsName = "several_rows"

func severalRows(k *Kernel) {
	counts, nulls := k.ints(0), k.args[0].Nulls
	k.fillBooleans(func(row int) bool {
		if counts[row] > 1 && (len(nulls) == 0 || !nulls[row]) {
			k.fail("a scalar subquery gave more than one row")
		}
		return false
	})
}
