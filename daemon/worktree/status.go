package worktree

import (
	"cmp"
	"context"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"agentmail/daemon/api"
)

// An untracked folder past either limit is left out.
const (
	mostUntracked      = 2000
	mostUntrackedBytes = 50 << 20
)

// A Status is how git has a file that differs from the commit.
type Status struct{ Staged, Unstaged, Untracked bool }

// A listing is git's word on a whole checkout.
type listing struct {
	api.Scan
	files map[api.FileName]Status
}

// list asks git which files differ from the commit, ignored ones aside.
func (t tree) list(ctx context.Context, head string) (*listing, error) {
	start := time.Now()
	filters, err := t.filters(ctx)
	if err != nil {
		return nil, err
	}
	// A submodule is a checkout of its own, and has its own filters.
	out, err := t.git(ctx, nil, filters, "status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules=all")
	if err != nil {
		return nil, err
	}
	l := &listing{api.Scan{Began: api.At(start), Took: time.Since(start), Head: head}, map[api.FileName]Status{}}
	var untracked []api.FileName
	for entry := range records(out) {
		if len(entry) < len("XY a") || strings.HasSuffix(entry, "/") { // a repository within this one
			continue
		}
		path := api.FileName(entry[len("XY "):])
		status := l.files[path]
		if entry[0] == '?' {
			status.Untracked, untracked = true, append(untracked, path)
		} else {
			status.Staged, status.Unstaged = entry[0] != ' ', entry[1] != ' '
		}
		l.files[path] = status
	}
	// Files are counted first, so that a huge folder is never measured.
	if err := l.leaveOut(ctx, t, untracked, mostUntracked, func(api.FileName) int64 { return 1 }); err != nil {
		return nil, err
	}
	return l, l.leaveOut(ctx, t, slices.DeleteFunc(untracked, l.leavesOut), mostUntrackedBytes, func(path api.FileName) int64 {
		if info, err := os.Lstat(t.full(path)); err == nil && info.Size() <= LargestFile {
			return info.Size()
		}
		return 0 // it would not be copied
	})
}

// looseFiles ends a name in LeftOut that stands for a tracked folder's own untracked files.
const looseFiles = "*"

func (l *listing) leavesOut(file api.FileName) bool {
	return len(l.LeftOut) > 0 && l.files[file].Untracked &&
		(file.Under(l.LeftOut...) || slices.Contains(l.LeftOut, api.FileName(path.Join(path.Dir(string(file)), looseFiles))))
}

// leaveOut drops the heaviest untracked folders until the rest weigh no more than a limit.
func (l *listing) leaveOut(ctx context.Context, t tree, untracked []api.FileName, limit int64, weigh func(api.FileName) int64) error {
	byFolder, total := map[api.FileName]int64{}, int64(0)
	for _, file := range untracked {
		weight := weigh(file)
		byFolder[api.FileName(path.Dir(string(file)))] += weight
		total += weight
	}
	if total <= limit {
		return nil
	}
	// Each folder counts towards the highest one above it that the commit lacks.
	groups := map[api.FileName]int64{}
	for depth := 1; len(byFolder) > 0; depth++ {
		tops := map[api.FileName][]api.FileName{}
		for folder, weight := range byFolder {
			parts := strings.Split(string(folder), "/")
			if folder == "." || len(parts) < depth {
				groups[api.FileName(path.Join(string(folder), looseFiles))] = weight
				delete(byFolder, folder)
				continue
			}
			top := api.FileName(path.Join(parts[:depth]...))
			tops[top] = append(tops[top], folder)
		}
		for some := range slices.Chunk(slices.Collect(maps.Keys(tops)), batch) {
			tracked, err := t.committedAt(ctx, l.Head, some)
			if err != nil {
				return err
			}
			for _, top := range slices.DeleteFunc(some, func(top api.FileName) bool { return tracked[top].Mode.IsDir() }) {
				for _, folder := range tops[top] {
					groups[top] += byFolder[folder]
					delete(byFolder, folder)
				}
			}
		}
	}
	heaviestFirst := slices.SortedFunc(maps.Keys(groups), func(a, b api.FileName) int {
		return cmp.Or(cmp.Compare(groups[b], groups[a]), cmp.Compare(a, b))
	})
	// Several folders that are each within the limit may come to a few times that.
	const together = 3
	for _, group := range heaviestFirst {
		if groups[group] > limit || total > together*limit {
			l.LeftOut, total = append(l.LeftOut, group), total-groups[group]
		}
	}
	return nil
}
