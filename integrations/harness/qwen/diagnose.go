package qwen

import (
	"cmp"
	"context"
	"path"
	"path/filepath"
	"slices"

	"github.com/tidwall/gjson"

	"agentmail/integrations/harness"
)

// settings are the files that apply in a directory, the one that wins first.
type settings []string

// find returns a setting, and the file that has it.
func (files settings) find(key string) (value gjson.Result, file string) {
	for _, file := range files {
		if value := harness.ReadConfig(file).Get(key); value.Exists() {
			return value, file
		}
	}
	return gjson.Result{}, ""
}

// Diagnose finds the reasons for which Qwen would leave out something of ours.
func (Harness) Diagnose(_ context.Context, exam harness.Examination) (findings []harness.Finding) {
	userFile := filepath.Join(configFolder(exam.Getenv), "settings.json")
	if harness.HasTrailingComma(userFile) {
		findings = append(findings, harness.Failed("config", "remove it", "a trailing comma in %s keeps Qwen Code from starting", userFile))
	}
	files := settings{userFile}
	if checked, _ := files.find("security.folderTrust.enabled"); !checked.Bool() || trusts(exam) {
		files = settings{filepath.Join(exam.Dir, ".qwen", "settings.json"), userFile}
	} else {
		findings = append(findings, harness.Failed("trust", "start qwen there and trust the folder, or use /trust",
			"Qwen Code starts no servers in %s, which it does not trust", exam.Dir))
	}
	return slices.Concat(findings, switchedOff(files, exam.Server()), withheld(files))
}

func switchedOff(files settings, server string) (findings []harness.Finding) {
	if off, file := files.find("disableAllHooks"); off.Bool() {
		findings = append(findings, harness.Failed("enabled", "remove disableAllHooks from "+file, "hooks are switched off"))
	}
	coversUs := func(pattern gjson.Result) bool {
		matches, _ := path.Match(pattern.Str, server)
		return matches
	}
	if excluded, file := files.find("mcp.excluded"); slices.ContainsFunc(excluded.Array(), coversUs) {
		findings = append(findings, harness.Failed("enabled", "take "+server+" out of mcp.excluded in "+file, "our server is switched off"))
	}
	if allowed, file := files.find("mcp.allowed"); allowed.IsArray() && !slices.ContainsFunc(allowed.Array(), coversUs) {
		findings = append(findings, harness.Failed("enabled", "add "+server+" to mcp.allowed in "+file, "our server is not among those allowed"))
	}
	return findings
}

// withheld notes the settings that cost only waking or the status line.
func withheld(files settings) (findings []harness.Finding) {
	const unwoken = "Qwen Code turns our wakes away, so an idle session sees mail at its next prompt"
	if on, file := files.find("agents.crossSessionMessaging"); on.Type == gjson.False {
		findings = append(findings, harness.Noted("waking", "remove agents.crossSessionMessaging from "+file, unwoken))
	} else if policy, file := files.find("agents.crossSessionInbound"); policy.Exists() && policy.Str != "accept" {
		findings = append(findings, harness.Noted("waking", "remove agents.crossSessionInbound from "+file, unwoken))
	}
	line, file := files.find("ui.statusLine")
	if harness.RunsStatusLine(line.Get("command").Str) && line.Get("type").Str != "command" {
		findings = append(findings, harness.Noted("status-line", `set ui.statusLine.type to "command" in `+file, "a preset hides our status line"))
	}
	return findings
}

// trusts goes by the rule for the nearest folder. Of two for the same one, a refusal wins.
func trusts(exam harness.Examination) (trusted bool) {
	file := cmp.Or(exam.Getenv("QWEN_CODE_TRUSTED_FOLDERS_PATH"), filepath.Join(configFolder(exam.Getenv), "trustedFolders.json"))
	nearest := 0
	for _, rule := range harness.TrustRulesFor(exam.Dir, file) {
		if depth := len(rule.Folder); depth > nearest || (depth == nearest && !rule.Trusts) {
			nearest, trusted = depth, rule.Trusts
		}
	}
	return trusted
}
