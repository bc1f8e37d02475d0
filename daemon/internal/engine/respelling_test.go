package engine_test

import (
	"os"
	"path/filepath"
	"testing"

	"agentmail/daemon/api"
	"agentmail/daemon/local"
)

// On a volume that ignores case, the old spelling still leads to the same folder.
func TestAFolderThatIsSpeltAnewStaysTheSameProject(t *testing.T) {
	w := newWorld(t)
	root, err := filepath.EvalSymlinks(t.TempDir())
	check(t, err)
	old, next := filepath.Join(root, "app"), filepath.Join(root, "App")
	check(t, os.Mkdir(old, 0o700))
	at := func(folder string) party {
		p := w.script(folder)
		p.caller.Place.Identity = local.Identity(old)
		return p
	}
	at(old).register("ana")
	at(next).register("raj")
	listed(t, "the projects", each(must(at(next), api.ListProjects, api.None{}), func(p api.ProjectInfo) string { return p.Key }), next)
}
