package pi

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"agentmail/integrations/harness"
)

func (Harness) ReadCommand(part harness.Part, entry gjson.Result) harness.Command {
	if part == harness.Server {
		return harness.ReadServer(entry, "env")
	}
	return harness.ReadScript(entry.Str, name)
}

// Diagnose finds what /mcp and 'pi config' can switch off, for the user or for the project.
func (Harness) Diagnose(_ context.Context, exam harness.Examination) (findings []harness.Finding) {
	user := configFolder(exam.Getenv)
	for _, folder := range slices.Compact([]string{filepath.Join(exam.Dir, ".pi"), user}) {
		servers, settings := filepath.Join(folder, "mcp.json"), filepath.Join(folder, "settings.json")
		entry := harness.ReadConfig(servers).Get("mcpServers." + exam.Server())
		if entry.Get("enabled").Type == gjson.False {
			findings = append(findings, harness.Failed("enabled", `remove "enabled": false from our entry in `+servers, "our server is switched off"))
		}
		// In the user's file, another exposure already makes our entry out of date.
		if exposure := entry.Get("exposure").Str; folder != user && exposure != "" && exposure != "direct" {
			findings = append(findings, harness.Noted("exposure", `remove "exposure" from our entry in `+servers, "our tools are not listed to the model"))
		}
		rules, ours := harness.ReadConfig(settings).Get("extensions").Array(), filepath.Join(user, extensionFile)
		// A pattern reaches only its own folder's extensions, and gives way to a path with a plus.
		spared := folder != user || slices.ContainsFunc(rules, func(rule gjson.Result) bool { return names(rule.Str, "+", folder, ours) })
		for _, rule := range rules {
			fix := "remove " + rule.Raw + ` from "extensions" in ` + settings
			switch {
			case rule.Str == "-builtin:mcp":
				findings = append(findings, harness.Failed("enabled", fix, "MCP is switched off"))
			case names(rule.Str, "-", folder, ours), !spared && excludes(rule.Str, folder, ours):
				findings = append(findings, harness.Failed("enabled", fix, "our extension is switched off"))
			}
		}
	}
	return findings
}

// names reports whether a rule in a folder's settings is that sign and the file's path.
func names(rule, sign, folder, file string) bool {
	path, found := strings.CutPrefix(rule, sign)
	return found && harness.Tidy(folder, path) == file
}

// excludes reports whether a rule is a pattern that leaves the file out.
func excludes(rule, folder, file string) bool {
	pattern, found := strings.CutPrefix(rule, "!")
	byName, _ := filepath.Match(pattern, filepath.Base(file))
	byPath, _ := filepath.Match(harness.Tidy(folder, pattern), file)
	return found && (byName || byPath)
}
