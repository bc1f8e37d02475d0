package worktree

import (
	"slices"
	"testing"

	"agentmail/daemon/api"
)

func TestTheOldestCopiesGoFirstAndUncommittedWorkNever(t *testing.T) {
	needed := api.NeededCopies{Pinned: []string{"now"}, History: []api.ChangeCopies{
		{ID: 1, Hashes: []string{"a"}}, {ID: 2, Hashes: []string{"b", "now"}}, {ID: 3, Hashes: []string{"b", "c"}},
	}}
	sizes := map[string]int64{"now": 100, "a": 10, "b": 10, "c": 10}
	for room, want := range map[int64][]int64{130: nil, 129: {1}, 120: {1}, 119: {3, 2, 1}, 0: {3, 2, 1}} {
		if got := toGiveUp(needed, sizes, room); !slices.Equal(got, want) {
			t.Errorf("with room for %d: got %v, want %v", room, got, want)
		}
	}
}
