package harness

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"agentmail/daemon/local"
)

// A ToolUse is what a tool is about to do. It is empty for a tool that we do not guard.
type ToolUse struct {
	// Edits is true of an edit tool, even if its payload is cut short of naming its Files.
	Edits bool
	Files []EditedFile
	// Command is the shell command that it will run.
	Command string
	// Dir is where the command starts.
	Dir string
}

// An EditedFile is one that a tool will change.
type EditedFile struct {
	// Written is the model's own spelling, and so the one that a hook may say back to it.
	Written string
	// Path is what the harness will open. Its links have not been followed.
	Path string
}

// A Warner is a harness whose hook can speak before a tool runs, without stopping it.
type Warner interface {
	EncodeWarning(text string) string
}

// Tools names a harness's edit and shell tools, and their arguments. Both the
// hook's matcher and its decoding come from it, so they cannot disagree.
type Tools struct {
	// Event is the one that comes before a tool runs.
	Event string
	List  []Tool
}

// A Tool is a tool's name with the names of its arguments, where it has them.
type Tool struct {
	Name, File, Patch, Command, Dir string
	// Opens is how the harness reads this tool's paths. The default is as a shell would.
	Opens Opener
}

// An Opener returns the file that a harness opens for a path that the model
// wrote in dir, or each file that it might. Arguments are those of the call.
type Opener func(dir, written string, arguments gjson.Result) []string

// OpensTidied is the [Opener] of a harness that applies ".." before it follows links, and expands nothing.
func OpensTidied(dir, written string, _ gjson.Result) []string { return []string{Tidy(dir, written)} }

func opensAsShell(dir, written string, _ gjson.Result) []string {
	written = local.ExpandHome(written)
	if filepath.IsAbs(written) || dir == "" {
		return []string{written}
	}
	return []string{dir + "/" + written}
}

// Tidy starts a relative path at dir, and takes out its "." and ".." without looking at any file.
func Tidy(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

// Matcher is a regular expression for just these tools.
func (t Tools) Matcher() string {
	var names []string
	for _, tool := range t.List {
		names = append(names, tool.Name)
	}
	return "^(" + strings.Join(names, "|") + ")$"
}

// Decode reads a hook payload.
func (t Tools) Decode(payload gjson.Result) ToolUse {
	name := payload.Get("tool_name").Str
	i := slices.IndexFunc(t.List, func(tool Tool) bool { return tool.Name == name })
	if i < 0 || payload.Get("hook_event_name").Str != t.Event {
		return ToolUse{}
	}
	return t.List[i].Decode(payload.Get("tool_input"), payload.Get("cwd").Str)
}

// Decode reads the arguments of a call that was made in dir.
func (t Tool) Decode(arguments gjson.Result, dir string) ToolUse {
	argument := func(name string) string {
		if name == "" {
			return ""
		}
		return arguments.Get(name).Str
	}
	use := ToolUse{Edits: t.File != "" || t.Patch != "", Command: argument(t.Command), Dir: Tidy(dir, argument(t.Dir))}
	files := patchedFiles(argument(t.Patch))
	if file := argument(t.File); file != "" {
		files = append(files, file)
	}
	if t.Opens == nil {
		t.Opens = opensAsShell
	}
	for _, written := range slices.Compact(slices.Sorted(slices.Values(files))) {
		for _, path := range t.Opens(use.Dir, written, arguments) {
			use.Files = append(use.Files, EditedFile{written, path})
		}
	}
	return use
}
