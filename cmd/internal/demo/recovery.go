package demo

import (
	"cmp"
	"fmt"
	"strings"

	"agentmail/integrations/harness"
)

const firstCommit = `git init -q; echo 'package app' > parse.go; echo 'echo "package app" > parse.go' > generate.sh
	git add .; git -c user.name=Demo -c user.email=demo@example.com commit -qm first`

func (d *demo) wipeAndRecover(claude, codex *demoSession) {
	d.step("Claude Code writes some code, and does not commit it yet.")
	claude.shell("echo 'func Parse() error { return nil }' >> parse.go")

	d.step("Codex is stopped from discarding that with git.")
	codex.shell("git reset --hard")

	d.step("Nobody could tell that this script would do the same, but the hooks see what it did.")
	codex.shell("sh generate.sh")
	claude.prompt()

	d.step("One command brings the work back.")
	claude.shell("agent-mail recover --all")
	claude.shell("cat parse.go")
}

// shell runs a command between its hooks, unless the first denies it.
func (s *demoSession) shell(command string) {
	use := fmt.Sprintf(`,"tool_name":"Bash","tool_input":{"command":%s}`, harness.JSON(command))
	if denial := s.fire("guard", "PreToolUse", use).Get("permissionDecisionReason").Str; denial != "" {
		s.show("$ "+command, denial)
		return
	}
	out := s.run("", "/bin/sh", "-c", strings.ReplaceAll(command, "agent-mail recover", `"$0" recover --as "$1"`), s.exe, s.id)
	told := s.fire("remind", "PostToolUse", use).Get("additionalContext").Str
	s.show("$ "+command, cmp.Or(strings.TrimSpace(out+"\n"+told), "(nothing)"))
}
