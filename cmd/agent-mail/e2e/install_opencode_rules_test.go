package e2e

import (
	"cmp"
	"path/filepath"
	"testing"
)

// An openCodeRules is one way to set OpenCode's permissions, and what we should say of it.
type openCodeRules struct {
	// global and project are the members of the two config files.
	global, project, server string
	// advice is empty if no rule is needed. Otherwise followed is what the file that it names then holds.
	advice, followed  string
	inProject, denies bool
}

var openCodeRuleCases = map[string]openCodeRules{
	"no rules":     {},
	"others asked": {global: `"permission":{"bash":"ask","agent-mail":"deny","*":{"git *":"ask"}}`},
	"allowed":      {global: `"permission":{"*":"ask","agent-mai?_*":"allow"}`},
	"repeated":     {global: `"permission":{"*":"ask","agent-mail_*":"allow"}`, project: `"permission":"deny"`},
	"lifted":       {global: `"permission":"ask"`, project: `"permission":{"*":"allow"}`},
	"all asked": {
		global: `"permission":{"*":"ask"}`,
		advice: `make "agent-mail_*": "allow" the last rule of "permission"`, followed: `"permission":{"*":"ask","agent-mail_*":"allow"}`,
	},
	"one word": {
		global: `"permission":"ask"`,
		advice: `change "permission" to {"*": "ask", "agent-mail_*": "allow"}`, followed: `"permission":{"*": "ask", "agent-mail_*": "allow"}`,
	},
	"denied": {
		global: `"permission":{"*":{"*":"deny"}}`, denies: true,
		advice: `make "agent-mail_*": "allow" the last rule of "permission"`, followed: `"permission":{"*":{"*":"deny"},"agent-mail_*":"allow"}`,
	},
	"overridden": {
		global: `"permission":{"agent-mail_*":"allow","*":"ask"}`,
		advice: `make "agent-mail_*": "allow" the last rule of "permission"`, followed: `"permission":{"*":"ask","agent-mail_*":"allow"}`,
	},
	"project": {
		project: `"permission":{"*":"ask"}`, inProject: true,
		advice: `make "agent-mail_*": "allow" the last rule of "permission"`, followed: `"permission":{"*":"ask","agent-mail_*":"allow"}`,
	},
	"overridden by the project": {
		global: `"permission":{"agent-mail_*":"allow"}`, project: `"permission":{"*":"ask","agent-mail_*":"allow"}`, inProject: true,
		advice:   `make "agent-mail_**": "allow" the last rule of "permission"`,
		followed: `"permission":{"*":"ask","agent-mail_*":"allow","agent-mail_**":"allow"}`,
	},
	"renamed": {
		global: `"permission":{"*":"ask","agent-mail_*":"allow"}`, server: "post",
		advice: `make "post_*": "allow" the last rule of "permission"`, followed: `"permission":{"*":"ask","agent-mail_*":"allow","post_*":"allow"}`,
	},
	"tools switched off": {
		global: `"tools":{"agent*":false}`, denies: true,
		advice: `make "agent-mail_*": "allow" the last rule of "permission"`, followed: `"tools":{"agent*":false},"permission":{"agent-mail_*":"allow"}`,
	},
	"the default agent": {
		global:   `"agent":{"build":{"permission":{"*":"ask"}}}`,
		advice:   `make "agent-mail_*": "allow" the last rule of "agent.build.permission"`,
		followed: `"agent":{"build":{"permission":{"*":"ask","agent-mail_*":"allow"}}}`,
	},
}

// write also returns the file that the advice should name.
func (c openCodeRules) write(u *user) string {
	u.t.Helper()
	project, err := filepath.Rel(u.Path(""), filepath.Join(u.cwd, "opencode.json"))
	check(u.t, err)
	const global = openCodeFolder + "opencode.jsonc"
	installWrite(u, installTree{global: "{" + c.global + "}", project: "{" + c.project + "}"})
	if c.inProject {
		return project
	}
	return global
}

// afterAdvice is the case once the user has done as told.
func (c openCodeRules) afterAdvice() openCodeRules {
	if c.inProject {
		c.project = c.followed
	} else {
		c.global = c.followed
	}
	return c
}

func (c openCodeRules) serverName() string { return cmp.Or(c.server, "agent-mail") }

func TestInstallNamesTheRuleThatOpenCodeNeeds(t *testing.T) {
	t.Parallel()
	for name, c := range openCodeRuleCases {
		t.Run(name, func(t *testing.T) {
			u := installUser(t, installTree{openCodeFolder + "opencode.json": "{}"})
			file := c.write(u)
			if c.advice != "" {
				wantIn(t, installRun(u, "--server-name", c.serverName()), c.advice, file)
				u.run("uninstall")
				c.afterAdvice().write(u)
			}
			wantNotIn(t, installRun(u, "--server-name", c.serverName()), `"allow"`)
		})
	}
}
