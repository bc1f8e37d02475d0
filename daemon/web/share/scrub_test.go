package share

import (
	"testing"

	"agentmail/daemon/api"
)

func TestPathsBecomeLabels(t *testing.T) {
	project := func(key, label string) api.ProjectInfo {
		return api.ProjectInfo{Project: api.Project{Key: key, Label: label}}
	}
	s := newScrubber(nil, "/root/", []api.ProjectInfo{project("/root/code/app", "app"), project("/Users/u/app", "app"), project("/Users/u", "u")})
	got := s.text("/root/code/app/x.go file:///root/code/apple /Users/u/.ssh /rooted src/root /root.")
	if want := "app/x.go file://~/code/apple ~/.ssh /rooted src/root ~."; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if got := s.label("/root/code/app") + "," + s.label("/Users/u/app") + "," + s.label("/Users/u"); got != "app,app (2),~" {
		t.Errorf("the labels are %s", got)
	}
}

func TestAHomeInAFoldersNameIsScrubbed(t *testing.T) {
	got := newScrubber(nil, "/home/ana.lee", nil).text("see /home/ana.lee/.claude/projects/-home-ana-lee-app/notes.md")
	if want := "see ~/.claude/projects/~-app/notes.md"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
