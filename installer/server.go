package installer

import (
	"fmt"
	"slices"

	"github.com/tidwall/gjson"

	"agentmail/integrations/harness"
)

// eachServerFile visits the readable files that may hold a harness's MCP servers,
// with the key that those stand under.
func (in Installer) eachServerFile(h harness.Harness, visit func(c *config, key string)) {
	for _, edit := range h.Setup(in.Installation).Edits {
		if edit.Part != harness.Server {
			continue
		}
		if c, err := openConfig(edit.File, record{}, nil); err == nil {
			visit(c, edit.Path[0])
		}
	}
}

// InstalledServer returns the name of our MCP entry, if there is one, and the tool set that it names.
func (in Installer) InstalledServer(h harness.Harness) (name, toolSet string) {
	in.eachServerFile(h, func(c *config, key string) {
		if servers := c.doc.Get([]string{key}); name == "" {
			name = harness.OurServerIn(servers)
			toolSet = harness.ToolSetOf(servers.Get(gjson.Escape(name)))
		}
	})
	return name, toolSet
}

// renaming returns the harness's setup. If our entry has another name so far,
// the setup also takes that entry and its approvals out.
func (in Installer) renaming(h harness.Harness, choice *Choice, report *Report) harness.Setup {
	setup, former := h.Setup(in.Installation), in
	former.EntryName, _ = in.InstalledServer(h)
	if former.EntryName == "" || former.EntryName == in.Server() {
		return setup
	}
	entries, _ := in.Entries(h) // the edit itself reports a file that cannot be read
	if !choice.Replace && slices.ContainsFunc(entries, func(e Entry) bool { return e.Part == harness.Server && e.Foreign }) {
		report.Problems = append(report.Problems, fmt.Sprintf("%s is not our entry and was left, so ours is still called %s; --replace-%s overwrites it",
			in.Server(), former.EntryName, report.Harness))
		return h.Setup(former.Installation)
	}
	if state, _ := former.Inspect(h, harness.Approval); state != Missing {
		choice.Add = append(slices.Clone(choice.Add), harness.Approval)
	}
	for _, edit := range slices.Backward(h.Setup(former.Installation).Edits) {
		if edit.Part == harness.Server || (edit.Part == harness.Approval && !slices.ContainsFunc(setup.Edits, plainOf(edit).is)) {
			edit.Unwanted = true
			setup.Edits = append(setup.Edits, edit)
		}
	}
	return setup
}
