package vector

// Reset empties s and keeps its memory. What [Store.Finish] returned must no longer be in use.
func (s *Store) Reset() {
	for i := range s.columns {
		c := &s.columns[i]
		c.entries.Reset(c.entries.Width, 0)
		c.coded, c.starts = false, nil
	}
	s.rows = 0
}
