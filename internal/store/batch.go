package store

// InBatch reports whether Atomically is running, so that no subscriber has heard of the latest writes.
func (s *Store) InBatch() bool { return s.atomic }

// AsDump runs f, and marks the fixtures that it stores as Dumped.
func (s *Store) AsDump(f func() error) error {
	s.dumping = true
	defer func() { s.dumping = false }()
	return f()
}
