package harness

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"agentmail/daemon/local"
)

// A ToolUse is what a tool is about to do, or has just done. It is empty for a tool that we do not guard.
type ToolUse struct {
	// ID is the same in the hooks before and after it.
	ID string
	// MCP is true for a tool that may be one of ours, and Background for a command that goes on after its second hook.
	MCP, Background bool
	// Edits is true of an edit tool, even if its payload is cut short of naming its Files.
	Edits bool
	Files []EditedFile
	// Command is the shell command that it will run.
	Command string
	// Dir is where the command starts.
	Dir string
	// Sent is what the harness's own tool for messages between agents has carried.
	Sent NativeMessage
}

// A NativeMessage is one that the harness itself carried.
type NativeMessage struct {
	// Call identifies the use of the tool.
	Call     string
	To, Text string
}

// An EditedFile is one that a tool will change.
type EditedFile struct {
	// Written is the model's own spelling, and so the one that a hook may say back to it.
	Written string
	// Path is what the harness will open. Its links have not been followed.
	Path string
	// Whole is true if the file is replaced or deleted. Content is what replaces it, if that is known.
	Whole   bool
	Content *string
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
	// Ours is a regular expression for our own MCP tools, if only a hook can tell which subagent calls one.
	Ours string
}

// A Tool is a tool's name with the names of its arguments, where it has them.
type Tool struct {
	Name, File, Content, Patch, Command, Dir string
	// Background is true if its command always runs there.
	Background bool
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
	if t.Ours != "" {
		names = append(names, t.Ours)
	}
	return "^(" + strings.Join(names, "|") + ")$"
}

// Decode reads the payload of a hook before or after a tool.
func (t Tools) Decode(payload gjson.Result) (use ToolUse) {
	name, arguments := payload.Get("tool_name").Str, payload.Get("tool_input")
	i := slices.IndexFunc(t.List, func(tool Tool) bool { return tool.Name == name })
	if i >= 0 {
		use = t.List[i].Decode(arguments, payload.Get("cwd").Str)
	} else {
		use.MCP = t.Ours != "" && strings.HasPrefix(name, "mcp__")
	}
	if !use.MCP && !use.Edits && use.Command == "" {
		return ToolUse{}
	}
	use.ID = cmp.Or(payload.Get("tool_use_id").Str, payload.Get("tool_call_id").Str)
	if use.ID == "" {
		use.ID = fmt.Sprintf("%.8x", sha256.Sum256([]byte(fmt.Sprint(name, use.Command, arguments.Get("file_path").Str))))
	}
	// A command is sent to the background when it is asked for, or when it takes too long.
	use.Background = use.Command != "" && (t.List[i].Background || arguments.Get("run_in_background").Bool() || arguments.Get("is_background").Bool() ||
		payload.Get("tool_response.backgroundTaskId").Exists() || strings.Contains(payload.Get("tool_output").Str, "task_id"))
	return use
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
		files[file] = t.Content != ""
	}
	if t.Opens == nil {
		t.Opens = opensAsShell
	}
	var content *string
	if t.Content != "" {
		content = new(argument(t.Content))
	}
	for _, written := range slices.Sorted(maps.Keys(files)) {
		for _, path := range t.Opens(use.Dir, written, arguments) {
			use.Files = append(use.Files, EditedFile{written, path, files[written], content})
		}
	}
	return use
}
