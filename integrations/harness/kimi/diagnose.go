package kimi

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/tidwall/gjson"

	"agentmail/integrations/harness"
)

// Diagnose finds the hooks, ours or the user's, for which Kimi would disable them all.
func (h Harness) Diagnose(_ context.Context, exam harness.Examination) (findings []harness.Finding) {
	file := filepath.Join(h.Setup(exam.Installation).Signs[0], "config.toml")
	for i, hook := range harness.ReadConfig(file).Get("hooks").Array() {
		if flaw := flawOf(hook); flaw != "" {
			findings = append(findings, harness.Failed("enabled", "correct that hook; 'kimi doctor' checks the file",
				"hook %d in %s %s, so Kimi disables every hook", i+1, file, flaw))
		}
	}
	return findings
}

func flawOf(hook gjson.Result) string {
	for _, key := range hook.Get("@keys").Array() {
		switch key.Str {
		case "event", "command", "matcher", "timeout":
		default:
			return fmt.Sprintf("has the unknown key %q", key.Str)
		}
	}
	if hook.Get("event").Str == "" || hook.Get("command").Str == "" {
		return "lacks an event or a command"
	}
	if timeout := hook.Get("timeout"); timeout.Exists() && (timeout.Num < 1 || timeout.Num > 600) {
		return "has a timeout that is not 1 to 600 seconds"
	}
	return ""
}
