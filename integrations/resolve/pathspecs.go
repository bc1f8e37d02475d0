package resolve

import (
	"path"
	"slices"
	"strings"

	"agentmail/daemon/api"
)

// InPathspecs reports whether git would take some paths to include a file. With none, it would.
func InPathspecs(file api.FileName, paths []api.Path) bool {
	return len(paths) == 0 || slices.ContainsFunc(paths, func(p api.Path) bool {
		if p.Kind != api.GlobPath {
			return p.Path == "." || file.Under(api.FileName(p.Path))
		}
		// To git, a star also stands for directories.
		flat := strings.NewReplacer("/", "\x00")
		matched, _ := path.Match(flat.Replace(p.Path), flat.Replace(string(file)))
		return matched
	})
}
