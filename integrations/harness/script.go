package harness

import (
	"strings"

	"github.com/tidwall/gjson"
)

// This file is for a harness that has no command hooks, and loads a script of ours that relays its events.

// scriptMarker starts each script. It must stay the same from release to release.
const scriptMarker = "// Written by agent-mail"

// ScriptEdit is the edit for a script, whose constants exe and server it fills in.
func (in Installation) ScriptEdit(path, source string) Edit {
	filled := strings.NewReplacer(`exe = "agent-mail"`, "exe = "+JSON(in.Exe), `server = "agent-mail"`, "server = "+JSON(in.Server()))
	return Edit{Part: Hooks, File: File{Path: path}, Marker: scriptMarker, Value: filled.Replace(source)}
}

// ReadScript takes a script for the command that it relays to.
func ReadScript(script, harness string) Command {
	_, rest, _ := strings.Cut(script, "\nconst exe = ")
	exe := gjson.Parse(rest).Str
	return Command{Program: exe, Argv: []string{exe, "remind", "--harness", harness}}
}

// A ScriptReply is what a script is to do.
type ScriptReply struct {
	// Context is text for the model, to go with the event in hand.
	Context string `json:"context,omitzero"`
	// Prompt starts a turn.
	Prompt string `json:"prompt,omitzero"`
	// Bell is a file to watch.
	Bell string `json:"bell,omitzero"`
	// Deny stops the tool, and becomes its result.
	Deny string `json:"deny,omitzero"`
}

// Encode returns what the hook prints, which is nothing for an empty reply.
func (r ScriptReply) Encode() string {
	if r == (ScriptReply{}) {
		return ""
	}
	return JSON(r)
}
