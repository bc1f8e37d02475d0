package harness

import (
	"os"
	"path/filepath"

	"agentmail/daemon/api"
	"agentmail/daemon/local"
)

// Targets resolves the files of one call. A file that cannot be resolved is no
// reason to overlook the others, which are returned with the error.
func Targets(files []EditedFile) (targets []api.Target, unresolved error) {
	// A patch may have thousands of files, in few directories.
	folders := map[string]api.Target{}
	resolve := func(path string) (api.Target, error) {
		folder, name := filepath.Split(path)
		info, missing := os.Lstat(path)
		if leadsElsewhere := missing == nil && !info.Mode().IsRegular(); leadsElsewhere || !filepath.IsLocal(name) {
			return TargetOf(".", path)
		}
		at, known := folders[folder]
		if !known {
			var err error
			if at, err = TargetOf(".", folder+"."); err != nil {
				return at, err
			}
			folders[folder] = at
		}
		at.Path = local.Spelt(at.Path, name)
		return at, nil
	}
	for _, file := range files {
		target, err := resolve(file.Path)
		if err != nil {
			unresolved = err
			continue
		}
		target.Written = file.Written
		targets = append(targets, target)
	}
	return targets, unresolved
}

// TargetOf resolves a file that a tool in dir is about to change.
func TargetOf(dir, written string) (api.Target, error) {
	full, place, err := local.Resolve(dir, written)
	return api.Target{Written: written, Path: full, Place: api.Place(place)}, err
}
