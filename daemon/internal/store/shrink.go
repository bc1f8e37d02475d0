package store

import (
	"context"

	"agentmail/daemon/api"
)

// Shrink gives the file system back the space of what has been deleted.
func (s *Store) Shrink(ctx context.Context) error {
	for more := true; more; {
		if err := s.Update(ctx, func(tx *Tx) error { more = tx.FreePages(); return nil }); err != nil {
			return err
		}
	}
	c, err := s.borrow(ctx)
	if err != nil {
		return err
	}
	defer s.give(c)
	return s.explain(catch(func() error { c.execOnce(shrinkJournal); return nil }))
}

// FreePages gives back some of the file's unused pages, and reports whether there are more to give.
func (tx *Tx) FreePages() bool {
	before := Value[int](tx, "PRAGMA freelist_count")
	if before == 0 {
		return false
	}
	tx.Lock()
	All(tx, func(Row) api.None { return api.None{} }, "PRAGMA incremental_vacuum(5000)")
	after := Value[int](tx, "PRAGMA freelist_count")
	return after > 0 && after < before
}
