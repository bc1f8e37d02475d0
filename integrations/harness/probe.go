package harness

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"

	"github.com/pelletier/go-toml/v2"
	"github.com/tailscale/hujson"
	"github.com/tidwall/gjson"

	"agentmail/daemon/plaintext"
	"agentmail/integrations/shell"
)

// This file holds what doctor needs to try a harness's entries as the harness would.

// A Command is what one of our entries has the harness run.
type Command struct {
	// Program is the binary that the entry names.
	Program string
	// Argv starts the MCP server, or the hook that gives notices. It is empty for
	// any other hook, and for one that would run more than Program.
	Argv []string
	// Env is what the entry adds to the environment.
	Env map[string]string
}

// A CommandReader is a harness whose entries differ from the common forms.
type CommandReader interface {
	ReadCommand(part Part, entry gjson.Result) Command
}

// CommandOf reads a server's entry, or one hook's.
func CommandOf(h Harness, part Part, entry gjson.Result) Command {
	if reader, ok := h.(CommandReader); ok {
		return reader.ReadCommand(part, entry)
	}
	if part == Server {
		return ReadServer(entry, "env")
	}
	line := entry.Get("command").Str
	command := Command{Program: shell.FirstWord(line)}
	if line == (Installation{Exe: command.Program}).HookCommand("remind", h.Traits().Name) {
		command.Argv = []string{"/bin/sh", "-c", line}
	}
	return command
}

// ReadServer reads an MCP entry of ours, whose variables are under the key env.
func ReadServer(entry gjson.Result, env string) Command {
	command := Command{Argv: ServerCommand(entry), Env: map[string]string{}}
	command.Program = command.Argv[0] // with no words it would not be ours
	for variable, value := range entry.Get(env).Map() {
		command.Env[variable] = value.Str
	}
	return command
}

// PromptPayload is the input of the harness's hook at a prompt.
func PromptPayload(h Harness, session, dir string) string {
	return EventPayload(cmp.Or(h.Traits().PromptEvent, "UserPromptSubmit"), session, dir)
}

// EventPayload has the fields that [DecodeCommon] reads.
func EventPayload(event, session, dir string) string {
	return JSON(map[string]string{"hook_event_name": event, "session_id": session, "cwd": dir})
}

// ReadConfig reads a TOML or JSON file. One that is missing or malformed is
// empty, since doctor reports that by itself.
func ReadConfig(path string) gjson.Result {
	data, _ := plaintext.ReadFile(path)
	if filepath.Ext(path) == ".toml" {
		var table map[string]any
		if toml.Unmarshal(data, &table) != nil {
			return gjson.Result{}
		}
		encoded, _ := json.Marshal(table)
		return gjson.ParseBytes(encoded)
	}
	standard, err := hujson.Standardize(data)
	if err != nil {
		return gjson.Result{}
	}
	return gjson.ParseBytes(standard)
}

// HasTrailingComma finds the one extension to JSON that we read and some harnesses do not.
func HasTrailingComma(file string) bool {
	data, _ := plaintext.ReadFile(file)
	root, err := hujson.Parse(data)
	if err != nil {
		return false
	}
	for value := range root.All() {
		// The last element has text after it only if a comma follows.
		switch v := value.Value.(type) {
		case *hujson.Object:
			if len(v.Members) > 0 && v.Members[len(v.Members)-1].Value.AfterExtra != nil {
				return true
			}
		case *hujson.Array:
			if len(v.Elements) > 0 && v.Elements[len(v.Elements)-1].AfterExtra != nil {
				return true
			}
		}
	}
	return false
}

// Passed is the finding of a check that found nothing wrong.
func Passed(check, format string, args ...any) Finding {
	return Finding{Check: check, Level: Pass, Detail: fmt.Sprintf(format, args...)}
}

// Noted is a finding of the level [Note].
func Noted(check, fix, format string, args ...any) Finding {
	return Finding{Check: check, Level: Note, Detail: fmt.Sprintf(format, args...), Fix: fix}
}

// Failed is a finding of the level [Fail].
func Failed(check, fix, format string, args ...any) Finding {
	return Finding{Check: check, Level: Fail, Detail: fmt.Sprintf(format, args...), Fix: fix}
}
