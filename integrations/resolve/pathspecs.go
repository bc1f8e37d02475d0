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
		name, spec := p.Folding.Key(string(file)), p.Folding.Key(p.Path)
		if p.Kind != api.GlobPath {
			return spec == "." || api.FileName(name).Under(api.FileName(spec))
		}
		// To git, a star also stands for directories.
		flat := strings.NewReplacer("/", "\x00")
		matched, _ := path.Match(flat.Replace(spec), flat.Replace(name))
		return matched
	})
}
