package gemini

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"

	"github.com/tidwall/gjson"

	"agentmail/integrations/harness"
)

// Diagnose finds the reasons for which Gemini would run nothing of ours.
func (h Harness) Diagnose(_ context.Context, exam harness.Examination) (findings []harness.Finding) {
	folder := h.Setup(exam.Installation).Signs[0]
	userFile := filepath.Join(folder, "settings.json")
	if harness.HasTrailingComma(userFile) {
		findings = append(findings, harness.Failed("config", "remove it", "a trailing comma in %s keeps Gemini from starting", userFile))
	}
	for _, file := range slices.Compact([]string{filepath.Join(exam.Dir, ".gemini", "settings.json"), userFile}) {
		hooks := harness.ReadConfig(file).Get("hooksConfig")
		if hooks.Get("enabled").Type == gjson.False {
			findings = append(findings, harness.Failed("enabled", "remove hooksConfig.enabled from "+file, "hooks are switched off"))
		}
		if hooks.Get(`disabled.#(=="agent-mail-remind")`).Exists() {
			findings = append(findings, harness.Failed("enabled", "remove agent-mail-remind from hooksConfig.disabled in "+file, "our hooks are switched off"))
		}
		if hooks.Get(`disabled.#(=="agent-mail-guard")`).Exists() {
			findings = append(findings,
				harness.Noted("enabled", "remove agent-mail-guard from hooksConfig.disabled in "+file, "the edit guard is switched off"))
		}
	}
	if !trusts(exam, folder) {
		return append(findings, harness.Failed("trust", "start gemini there and trust the folder, or use /permissions",
			"Gemini runs no hooks or servers in %s, which it does not trust", exam.Dir))
	}
	return append(findings, harness.Passed("trust", "Gemini trusts %s", exam.Dir))
}

// trusts decides as Gemini does: by its variables, its setting, and then the
// longest rule that covers the directory.
func trusts(exam harness.Examination, folder string) bool {
	switch chosen := exam.Getenv("GEMINI_CLI_TRUST_WORKSPACE"); {
	case chosen == "false", exam.Getenv("GEMINI_RESTRICTED_MODE") == "true":
		return false
	case chosen == "true", harness.ReadConfig(filepath.Join(folder, "settings.json")).Get("security.folderTrust.enabled").Type == gjson.False:
		return true
	}
	longest, trusted := 0, false
	for _, rule := range harness.TrustRulesFor(exam.Dir, cmp.Or(exam.Getenv("GEMINI_CLI_TRUSTED_FOLDERS_PATH"), filepath.Join(folder, "trustedFolders.json"))) {
		if len(rule.Written) > longest {
			longest, trusted = len(rule.Written), rule.Trusts
		}
	}
	return trusted
}
