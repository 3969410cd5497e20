package store

// InBatch reports whether Atomically is running, so that no subscriber has heard of the latest writes.
func (s *Store) InBatch() bool { return s.atomic }
