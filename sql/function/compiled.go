package function

// compiled remembers what patterns or paths compile to, so that each is compiled once even if rows differ in them.
type compiled[T any] struct {
	compile func(source []byte) (T, error)
	known   map[string]T
	source  string // The latest, which is nearly always the next too.
	latest  T
}

// of fails the batch, and returns nothing, for a source that does not compile.
func (c *compiled[T]) of(k *Kernel, source []byte) T {
	const remembered = 64
	if c.known != nil && c.source == string(source) {
		return c.latest
	}
	result, found := c.known[string(source)]
	if !found {
		var err error
		if result, err = c.compile(source); err != nil {
			k.adopt(err)
			return result
		}
		if c.known == nil || len(c.known) == remembered {
			c.known = map[string]T{}
		}
		c.known[string(source)] = result
	}
	c.source, c.latest = string(source), result
	return result
}
