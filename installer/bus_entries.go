package installer

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"agentmail/installer/splice"
	"agentmail/integrations/harness"
)

// This file recognises the session bus (osteele/agent-mail) in a harness's files.

// A busEntry is one of its MCP entries or hooks, or the switch of its plugin.
type busEntry struct {
	Part harness.Part `json:"part"`
	// Path leads to the entry or, with InList, to the list that holds it.
	Path   splice.Path `json:"path"`
	InList bool        `json:"in_list,omitzero"`
	// Value is what would put it back.
	Value string `json:"value"`

	at    splice.Path
	words []string
}

// pluginsKey holds a switch for each plugin, in a harness that has them.
const pluginsKey = "enabledPlugins"

func (e busEntry) isPlugin() bool { return e.Path[0] == pluginsKey }

func (e busEntry) String() string {
	name := e.Path[len(e.Path)-1]
	switch {
	case e.isPlugin():
		return "plugin " + name
	case e.Part == harness.Server:
		return "MCP entry " + harness.JSON(name)
	case len(e.Path) > 1:
		return name + " hook"
	}
	return "hook"
}

// wordsOf splits what an entry runs. A path with a space falls apart, but its end is what counts.
func wordsOf(entry gjson.Result) []string {
	return strings.FieldsFunc(strings.Join(harness.ServerCommand(entry), " "), func(r rune) bool { return strings.ContainsRune(" \t\n'\"", r) })
}

// isBusScript recognises its package, or a script in a copy of it.
func isBusScript(word string) bool {
	folder, script := filepath.Split(word)
	inCopy := strings.HasSuffix(folder, "/agent-mail/dist/") || strings.HasSuffix(folder, "/agent-mail/src/")
	return strings.Contains(word, "osteele/agent-mail") && !filepath.IsAbs(word) ||
		inCopy && slices.Contains([]string{".js", ".mjs", ".ts"}, filepath.Ext(script))
}

// runsBus recognises one of its scripts, or its program with one of some commands. Ours always has --harness.
func runsBus(words []string, commands ...string) bool {
	program := slices.IndexFunc(words, func(word string) bool { return filepath.Base(word) == harness.ServerName })
	byName := program >= 0 && program+1 < len(words) && slices.Contains(commands, words[program+1])
	return !slices.Contains(words, "--harness") && (byName || slices.ContainsFunc(words, isBusScript))
}

func isBusServer(entry gjson.Result) bool { return runsBus(wordsOf(entry), "mcp") }

// isBusHook leaves alone a hook in which the user has the bus send a message, or the like.
func isBusHook(entry gjson.Result) bool {
	words := wordsOf(entry)
	return runsBus(words, "remind") && slices.ContainsFunc(words, func(word string) bool {
		return word == "remind" || (isBusScript(word) && strings.Contains(filepath.Base(word), "audit"))
	})
}

// busEntries lists them in an order in which deleting one does not move the next.
func (c *config) busEntries(edits []harness.Edit) (found []busEntry) {
	members := func(key string, visit func(at splice.Path, value gjson.Result)) {
		all := c.doc.Get([]string{key}).Map()
		for _, name := range slices.Sorted(maps.Keys(all)) {
			visit(splice.Path{key, name}, all[name])
		}
	}
	if i := slices.IndexFunc(edits, func(e harness.Edit) bool { return e.Part == harness.Server }); i >= 0 {
		members(edits[i].Path[0], func(at splice.Path, value gjson.Result) {
			if isBusServer(value) {
				found = append(found, busEntry{Part: harness.Server, Path: at, Value: value.Raw, at: at, words: wordsOf(value)})
			}
		})
	}
	members(pluginsKey, func(at splice.Path, on gjson.Result) {
		if on.Type == gjson.True && strings.HasPrefix(at[1], "agent-mail@osteele") {
			found = append(found, busEntry{Part: harness.Server, Path: at, Value: on.Raw, at: at})
		}
	})
	found = append(found, c.busHooks(splice.Path{"hooks"}, "")...)
	members("hooks", func(at splice.Path, _ gjson.Result) { found = append(found, c.busHooks(at, "hooks")...) })
	return found
}

func (c *config) busHooks(list splice.Path, handlers string) (found []busEntry) {
	for _, place := range c.find(harness.Edit{Path: list, InList: true, Handlers: handlers, Ours: isBusHook}) {
		value := c.doc.Get(place.path)
		e := busEntry{Part: harness.Hooks, Path: list, InList: true, Value: value.Raw, at: place.path, words: wordsOf(value)}
		if place.inGroup { // it would come back as a group of its own
			e.Value = `{"hooks":[` + value.Raw + `]}`
			if matcher := c.doc.Get(place.path[:len(list)+1]).Get("matcher"); matcher.Exists() {
				e.Value = `{"matcher":` + matcher.Raw + "," + e.Value[1:]
			}
		} else if handlers != "" {
			e.words = wordsOf(value.Get(handlers + ".0"))
		}
		found = append(found, e)
	}
	return found
}

// runsUs reports whether an entry in the bus's form leads to our binary, which may have taken its place.
func (in Installer) runsUs(e busEntry) bool {
	if len(e.words) == 0 {
		return false
	}
	program, _ := exec.LookPath(e.words[0])
	theirs, _ := os.Stat(program)
	ours, _ := os.Stat(in.Exe)
	return os.SameFile(theirs, ours)
}

// BusEntries lists what makes a harness use the session bus.
func (in Installer) BusEntries(h harness.Harness) (traces []Trace) {
	for file, edits := range byFile(h.Setup(in.Installation)) {
		c, err := openConfig(file, record{}, nil)
		if err != nil { // the edit itself reports it, unless it is a script
			continue
		}
		for _, e := range c.busEntries(edits) {
			if !in.runsUs(e) {
				traces = append(traces, Trace{File: file.Path, What: "its " + e.String() + " is in " + file.Path, Fix: Migrate})
			}
		}
	}
	return traces
}
