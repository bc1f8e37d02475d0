package e2e

import (
	"os"
	"strings"
	"testing"

	"agentmail/integrations/harness"
)

// installOddFolder holds what a shell, JSON or TOML would each treat specially.
const installOddFolder = `my "odd" bin's $HOME \ (é)`

// installShell runs an installed command as a harness does. It must exit 0 and keep stderr empty.
func installShell(u *user, command string, payload map[string]string) string {
	u.t.Helper()
	r := u.exec(harness.JSON(payload), "/bin/sh", "-c", command)
	if r.status != 0 || r.errs != "" {
		u.t.Fatalf("%s\nexited %d: %s", command, r.status, r.errs)
	}
	return strings.TrimSuffix(r.out, "\n")
}

// installPayload suits the prompt hook and the status line of session s1 in any harness.
func installPayload(u *user, h installTarget) map[string]string {
	payload := map[string]string{"hook_event_name": "UserPromptSubmit", "session_id": "s1", "cwd": u.cwd}
	switch h.name {
	case "gemini":
		payload["hook_event_name"] = "BeforeAgent"
	case "kimi":
		payload["sessionId"], payload["model"] = "s1", "big"
	case "copilot":
		payload["hook_event_name"] = "userPromptSubmitted"
	}
	return payload
}

// installPrompt runs each of our hooks with a prompt, and returns what they print.
func installPrompt(u *user, h installTarget) (printed string) {
	u.t.Helper()
	for _, command := range installedHooks(u, h) {
		if strings.Contains(command, " remind ") {
			printed += installShell(u, command, installPayload(u, h))
		}
	}
	return printed
}

func TestInstallA10HooksRunFromAnyPathAndOutliveTheBinary(t *testing.T) {
	installEach(t, func(t *testing.T, h installTarget) {
		u := installUser(t, installTree{h.folder + "/": ""})
		original := installSnapshot(u)
		exe := installFrom(u, installOddFolder)
		wantSame(t, "the server's program", installedServer(u, h)[0], exe)
		if h.hasPlugin() {
			installWantWorking(u, h, exe) // running it takes the real harness
			return
		}
		installPrompt(u, h)
		u.run("send", "--to", "s1", "hello")
		wantIn(t, installPrompt(u, h), "check_inbox")

		check(t, os.Remove(exe))
		for _, command := range installedHooks(u, h) {
			if out := installShell(u, command, installPayload(u, h)); out != "" {
				t.Errorf("with the binary gone, %s printed %q", command, out)
			}
		}
		u.run("uninstall")
		installWantTree(u, "after uninstall", original)
	})
}

func TestInstallA10StatusLineKeepsTheUsersOwn(t *testing.T) {
	t.Parallel()
	claude, kimi := installTargets[0], installTargets[3]
	const reads = `grep -o '"s1"' | head -n 1 | tr -d '"' # it's the id`
	for name, c := range map[string]struct {
		h installTarget
		// The line starts with start while we are there, and is gone once we are not.
		theirs, start, gone string
	}{
		"claude alone":             {claude, "", "", ""},
		"claude reading its input": {claude, reads, "s1 · ", "s1"},
		"claude with two lines":    {claude, "echo '100%s \\'\necho two", "100%s \\\ntwo · ", "100%s \\\ntwo"},
		"claude failing":           {claude, "false", "", ""},
		"kimi alone":               {kimi, "", "big · app · ", "agent-mail"},
		"kimi reading its input":   {kimi, reads, "s1 · ", "s1"},
		"kimi with two lines":      {kimi, "echo one; echo two", "one · ", "one"},
		"kimi failing":             {kimi, "false", "", "agent-mail"},
	} {
		t.Run(name, func(t *testing.T) {
			h := c.h
			u := installUser(t, installTree{h.statusLine: ""})
			if c.theirs != "" {
				installSet(u, h.statusLine, h.statusKey, harness.JSON(c.theirs))
			}
			original := installSnapshot(u)
			installFrom(u, "old", "--status-line")
			exe := installFrom(u, installOddFolder)
			draw := func() string {
				return installShell(u, installGet(u, h.statusLine, h.statusKey).Str, installPayload(u, h))
			}
			if h == kimi && draw() == "" {
				t.Fatal("before the first prompt, the line is empty")
			}

			installPrompt(u, h)
			u.run("send", "--to", "s1", "hello")
			// The status line gives up when the machine is busy.
			var line string
			eventually(t, "the line shows the mail", func() bool { line = draw(); return strings.HasSuffix(line, " · 1 unread") })
			if ours, ok := strings.CutPrefix(line, c.start); !ok || strings.Count(ours, "·") != 1 {
				t.Errorf("the line is %q, want %q, a name and the count", line, c.start)
			}

			check(t, os.Remove(exe))
			if got := draw(); got != c.gone {
				t.Errorf("with the binary gone the line is %q, want %q", got, c.gone)
			}
			u.run("uninstall")
			installWantTree(u, "after uninstall", original)
		})
	}
}

func TestInstallI3StatusLineThatTheUserChangesStays(t *testing.T) {
	t.Parallel()
	for _, h := range []installTarget{installTargets[0], installTargets[3]} {
		for name, c := range map[string]struct {
			edit func(installed string) string
			// want is what uninstall leaves; empty stands for the edited command.
			want string
		}{
			"replaced":      {edit: func(string) string { return "echo newer" }},
			"added to":      {edit: func(s string) string { return s + "; echo more" }},
			"wired by hand": {edit: func(string) string { return "agent-mail status-line --fields | cut -f 1" }},
			"edited inside": {strings.NewReplacer("echo mine", "echo newer").Replace, "echo newer"},
		} {
			t.Run(h.name+" "+name, func(t *testing.T) {
				u := installUser(t, installTree{h.statusLine: ""})
				installSet(u, h.statusLine, h.statusKey, `"echo mine"`)
				command := func() string { return installGet(u, h.statusLine, h.statusKey).Str }
				installRun(u, "--status-line")
				edited := c.edit(command())
				installSet(u, h.statusLine, h.statusKey, harness.JSON(edited))

				if installRun(u); command() != edited {
					t.Fatalf("a repair made it %q", command())
				}
				if installRun(u, "--status-line"); strings.Count(command(), " status-line ") != 1 {
					t.Fatalf("it should call us once: %q", command())
				}
				if c.want != "" {
					edited = c.want
				}
				if u.run("uninstall"); command() != edited {
					t.Fatalf("uninstall left %q, want %q", command(), edited)
				}
			})
		}
	}
}
