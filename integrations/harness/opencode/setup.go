package opencode

import (
	"bytes"
	_ "embed"
	"os"
	"path/filepath"
	"slices"

	"github.com/tailscale/hujson"
	"github.com/tidwall/gjson"

	"agentmail/daemon/plaintext"
	"agentmail/integrations/harness"
)

//go:embed plugin.js
var plugin string

//go:embed screen.js
var screenPlugin string

// screenFile lies outside the plugins folder, all of which the server would load.
const screenFile = "agent-mail-screen.js"

type server struct {
	Type    string   `json:"type"`
	Command []string `json:"command"`
}

// Setup adds no approvals. OpenCode runs MCP tools without asking, so a rule of
// ours could only override one that the user wrote. If one of theirs stops our tools, we say so.
func (Harness) Setup(in harness.Installation) harness.Setup {
	folder := configFolder(in)
	var edits []harness.Edit
	for _, path := range configFiles(folder, in.Server()) {
		edits = append(edits, in.ServerEdit(harness.File{Path: path}, "mcp", server{"local", append([]string{in.Exe}, in.ServerArgs(name)...)}))
	}
	screen := in.ScriptEdit(filepath.Join(folder, screenFile), screenPlugin)
	screen.Supporting = true
	edits = append(edits, in.ScriptEdit(filepath.Join(folder, "plugins", "agent-mail.js"), plugin), screen, harness.Edit{
		// OpenCode merges this with tui.json, and moves older settings there only if that does not exist.
		Part: harness.Hooks, File: harness.File{Path: filepath.Join(folder, "tui.jsonc")}, Path: []string{"plugin"}, InList: true,
		Value: harness.JSON("./" + screenFile), Supporting: true,
		Ours: func(entry gjson.Result) bool { return entry.Str == "./"+screenFile },
	})
	steps := map[harness.Part]string{
		harness.Hooks: "expect a slow first start: once it has any plugin it waits for an npm download, over a minute if offline",
	}
	for _, finding := range permissionFindings(in, ".") {
		steps[harness.Server] = finding.Fix + ", since " + finding.Detail
	}
	return harness.Setup{Signs: []string{folder}, Edits: edits, Steps: steps}
}

func configFolder(in harness.Installation) string {
	return filepath.Join(harness.Folder(in.Getenv, "XDG_CONFIG_HOME", ".config"), name)
}

// configFiles chooses among the files that OpenCode merges: all that have a
// server of our name or our server under another, or else the first that exists.
func configFiles(folder, server string) []string {
	var present []string
	for _, file := range []string{"opencode.json", "opencode.jsonc", "config.json"} {
		if _, err := os.Lstat(filepath.Join(folder, file)); err == nil {
			present = append(present, filepath.Join(folder, file))
		}
	}
	if len(present) == 0 {
		return []string{filepath.Join(folder, "opencode.json")}
	}
	if holders := slices.DeleteFunc(slices.Clone(present), func(path string) bool { return !mayHoldServer(path, server) }); len(holders) > 0 {
		return holders
	}
	return present[:1]
}

// mayHoldServer errs towards yes for a file that does not parse, so that the
// installer reports it.
func mayHoldServer(path, server string) bool {
	data, _ := plaintext.ReadFile(path) // OpenCode cannot read it either
	if !bytes.Contains(data, []byte(server)) && !bytes.Contains(data, []byte("--harness")) {
		return false
	}
	plain, err := hujson.Standardize(append(data, '\n'))
	servers := gjson.GetBytes(plain, "mcp")
	return err != nil || servers.Get(server).Exists() || harness.OurServerIn(servers) != ""
}
