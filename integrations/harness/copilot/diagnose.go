package copilot

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/tidwall/gjson"

	"agentmail/integrations/harness"
)

const enableExtensions = "copilot config experimental on"

// Diagnose finds the settings for which Copilot would not run something of ours.
func (Harness) Diagnose(_ context.Context, exam harness.Examination) (findings []harness.Finding) {
	userFile, local := filepath.Join(configFolder(exam.Getenv), "settings.json"), filepath.Join(exam.Dir, ".github", "copilot")
	for _, file := range []string{userFile, filepath.Join(local, "settings.json"), filepath.Join(local, "settings.local.json")} {
		settings := harness.ReadConfig(file)
		if settings.Get("disableAllHooks").Bool() {
			findings = append(findings, harness.Failed("enabled", "remove disableAllHooks from "+file, "hooks are switched off"))
		}
		if slices.ContainsFunc(settings.Get("disabledMcpServers").Array(), func(server gjson.Result) bool { return server.Str == exam.Server() }) {
			findings = append(findings, harness.Failed("enabled", "remove "+exam.Server()+" from disabledMcpServers in "+file, "our server is switched off"))
		}
	}
	if !harness.ReadConfig(userFile).Get("experimental").Bool() {
		return append(findings, harness.Noted("waking", "run '"+enableExtensions+"', and restart its sessions",
			"mail cannot wake Copilot, which loads extensions only with experimental features on"))
	}
	return append(findings, harness.Passed("waking", "Copilot loads extensions, so mail can wake it"))
}
