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
	return append(findings, waking(userFile))
}

// waking says whether Copilot would load our extension.
func waking(file string) harness.Finding {
	switch settings := harness.ReadConfig(file); {
	case !settings.Get("experimental").Bool():
		return harness.Noted("waking", "run '"+enableExtensions+"', and restart its sessions",
			"mail cannot wake Copilot, which loads extensions only with experimental features on")
	case settings.Get("extensions.mode").Str == "disabled", settings.Get(`extensions.disabledExtensions.#(%"*` + harness.ServerName + `")`).Exists():
		return harness.Noted("waking", "switch it on with /extensions", "mail cannot wake Copilot, since our extension is switched off in %s", file)
	}
	return harness.Passed("waking", "Copilot loads extensions, so mail can wake it")
}
