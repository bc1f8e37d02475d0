package e2e

import (
	"strings"
	"testing"

	"agentmail/integrations/harness"
)

func TestDoctorDecidesFolderTrustAsQwenDoes(t *testing.T) {
	u := doctorUser(t)
	installSet(u, ".qwen/settings.json", "security.folderTrust.enabled", "true")
	trusted := func(rules map[string]string) bool {
		installWrite(u, installTree{".qwen/trustedFolders.json": harness.JSON(rules)})
		return len(doctorFindings(u, harness.Fail, "--qwen")) == 0
	}
	wantSame(t, "by the nearest rule", trusted(map[string]string{u.Dir: "DO_NOT_TRUST", u.cwd: "TRUST_FOLDER"}), true)
	wantSame(t, "by two for one folder", trusted(map[string]string{u.Dir: "DO_NOT_TRUST", u.Path("other"): "TRUST_PARENT"}), false)
}

func TestDoctorNotesWhatQwenWithholds(t *testing.T) {
	u := doctorUser(t)
	u.run("install", "--qwen", "--status-line")
	installSet(u, ".qwen/settings.json", "ui.statusLine.type", `"preset"`)
	installSet(u, ".qwen/settings.json", "agents.crossSessionInbound", `"hold"`)
	wantIn(t, strings.Join(doctorFindings(u, harness.Note, "--qwen"), "\n"), "remove agents.crossSessionInbound", "set ui.statusLine.type")
}

func TestInstallExpandsQwensHomeAsItDoes(t *testing.T) {
	u := installUser(t, installTree{"moved/": ""})
	installRun(u.with("QWEN_HOME=~/moved"))
	wantIn(t, installRead(u, "moved/settings.json"), "remind --harness qwen")
}
