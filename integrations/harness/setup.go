package harness

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"agentmail/integrations/shell"

	"github.com/tidwall/gjson"
)

// ServerName is the name of our MCP entry, unless the user chose another.
const ServerName = "agent-mail"

// An Installation is what the entries of a [Setup] should say.
type Installation struct {
	// Exe is the full path of our binary.
	Exe string
	// EntryName is the name of the MCP entry, or empty for [ServerName].
	EntryName string
	// ToolSet is the MCP tool set, or empty for what 'agent-mail mcp' serves with no flag.
	ToolSet string
	// Approved lists the tools that may run without asking the user.
	Approved []string
	// Variables must reach the MCP server whenever the user has them set.
	Variables []string
	Getenv    func(string) string
}

// A Setup is our part of one harness's configuration.
type Setup struct {
	// Signs are paths of which one exists if the user has the harness.
	Signs []string
	Edits []Edit
	// Steps are what the user must still do once a part has been added.
	Steps map[Part]string
	// AfterRemoval is what the user should know once a part has been removed.
	AfterRemoval map[Part]string
}

// A Part is a group of entries that is installed or left out as one.
type Part string

// The parts.
const (
	Server     Part = "MCP server"
	Approval   Part = "tool approvals"
	Hooks      Part = "hooks"
	StatusLine Part = "status line"
	Audit      Part = "audit hook"
)

// AllParts lists the parts.
func AllParts() []Part { return []Part{Server, Approval, Hooks, StatusLine, Audit} }

// A File is a configuration file. Its extension says whether it is TOML or JSON.
type File struct {
	Path string
	// Strict is true if the harness cannot read comments in this JSON file.
	Strict bool
	// Lock is a directory that the harness makes while it rewrites the file.
	Lock string
}

// An Edit is one entry of ours in a file.
type Edit struct {
	Part Part
	File File
	// Path leads to the entry or, with InList, to the list that holds it.
	Path   []string
	InList bool
	// Value is the entry as JSON. Keys and list elements that the user adds are kept.
	Value string
	// Ours recognizes the entry in any version, and wherever the binary was.
	// If nil, a value equal to Value is ours if the journal says that we added it.
	Ours func(entry gjson.Result) bool
	// Handlers is set if the list holds groups: it is the key of each group's
	// own list, and Ours is asked about the members of that.
	Handlers string
	// Wrap is set if the entry is a command that shares its place with the
	// user's own, which is empty if there is none. It replaces Value and Ours.
	Wrap func(theirs string) string
	// Beside is a JSON object of the keys that such a command needs next to it
	// when the user has none.
	Beside string
	// Unwanted marks an entry that something else now supplies: a plugin, or our
	// entry of another name. Installing its part takes it out.
	Unwanted bool
	// Supporting marks an entry that its part needs, but that runs no command.
	Supporting bool
	// Marker is set if the whole file is ours, and Value is its text. A file is
	// taken for ours if one of its lines starts with the marker.
	Marker string
}

// Folder returns the directory that variable names, or else the default under home.
func Folder(getenv func(string) string, variable, underHome string) string {
	if dir := getenv(variable); dir != "" {
		if abs, err := filepath.Abs(dir); err == nil {
			return abs
		}
	}
	return filepath.Join(getenv("HOME"), underHome)
}

// Server is the name of our MCP entry.
func (in Installation) Server() string { return cmp.Or(in.EntryName, ServerName) }

// ServerArgs are the arguments of our MCP entry.
func (in Installation) ServerArgs(harness string) []string {
	args := []string{"mcp", "--harness", harness}
	if in.ToolSet != "" {
		args = append(args, "--tools", in.ToolSet)
	}
	if in.Server() != ServerName {
		args = append(args, "--server-name", in.Server())
	}
	return args
}

// ServerEdit is the edit for our MCP entry, under the key servers.
func (in Installation) ServerEdit(file File, servers string, entry any) Edit {
	return Edit{Part: Server, File: file, Path: []string{servers, in.Server()}, Value: JSON(entry), Ours: func(entry gjson.Result) bool {
		return isOurServer(in.Server(), entry)
	}}
}

// isOurServer wants an entry to state any name but the usual one, so that a copy
// which the user keeps under another name stays theirs.
func isOurServer(name string, entry gjson.Result) bool {
	// The session bus's binary has our name, and perhaps our path, but no such flag.
	words := ServerCommand(entry)
	return slices.Contains(words, "mcp") && slices.Contains(words, "--harness") && (name == ServerName || name == flagOf(entry, "--server-name"))
}

// OurServerIn returns the name of our entry among a harness's MCP servers, or "".
func OurServerIn(servers gjson.Result) (found string) {
	servers.ForEach(func(name, entry gjson.Result) bool {
		if isOurServer(name.Str, entry) && (found == "" || found == ServerName) {
			found = name.Str
		}
		return true
	})
	return found
}

// ServerCommand returns an MCP entry's program and arguments, whether its
// command is a list of them all or stands beside args.
func ServerCommand(entry gjson.Result) (words []string) {
	for _, word := range slices.Concat(entry.Get("command").Array(), entry.Get("args").Array()) {
		words = append(words, word.Str)
	}
	return words
}

// ToolSetOf returns the tool set that an MCP entry's arguments name, or "".
func ToolSetOf(entry gjson.Result) string { return flagOf(entry, "--tools") }

func flagOf(entry gjson.Result, flag string) string {
	words := ServerCommand(entry)
	if i := slices.Index(words, flag); i >= 0 && i+1 < len(words) {
		return words[i+1]
	}
	return ""
}

// hookTail keeps a missing or crashing binary from blocking the harness, which
// reads some exit statuses, and some text on stderr, as a refusal.
func hookTail(command, harness string) string {
	return fmt.Sprintf(" %s --harness %s 2>/dev/null || true", command, harness)
}

// HookCommand is the shell command of a hook.
func (in Installation) HookCommand(command, harness string) string {
	return shell.Quote(in.Exe) + hookTail(command, harness)
}

// RunsHook recognizes an entry whose command came from [Installation.HookCommand].
func RunsHook(command, harness string) func(gjson.Result) bool {
	return func(entry gjson.Result) bool {
		return strings.HasSuffix(entry.Get("command").Str, hookTail(command, harness))
	}
}

// A Handler is a command hook, in the form that Claude Code defined.
type Handler struct {
	Type    string `json:"type"`
	Name    string `json:"name,omitzero"`
	Command string `json:"command"`
	// Timeout is in the harness's own unit.
	Timeout int `json:"timeout"`
	// Rewake lets the hook start a turn. The two labels, for the person and the
	// model, replace ones that would call that an error.
	Rewake        bool   `json:"asyncRewake,omitzero"`
	RewakeSummary string `json:"rewakeSummary,omitzero"`
	RewakeMessage string `json:"rewakeMessage,omitzero"`
}

// HookEdit is the edit for one event, in a file that lists groups of handlers
// under hooks.EVENT. An empty matcher matches everything.
func HookEdit(file File, event, matcher string, handler Handler, ours func(gjson.Result) bool) Edit {
	handler.Type = "command"
	group := struct {
		Matcher string    `json:"matcher,omitzero"`
		Hooks   []Handler `json:"hooks"`
	}{matcher, []Handler{handler}}
	return Edit{Part: Hooks, File: file, Path: []string{"hooks", event}, InList: true, Handlers: "hooks", Value: JSON(group), Ours: ours}
}
