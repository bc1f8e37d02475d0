package e2e

import (
	"maps"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

// installShapes are the ways in which we may find the harnesses' files.
func installShapes() map[string]installTree {
	type rewrite func(string) string
	each := func(json, toml rewrite) installTree {
		tree := installSamples()
		for name, text := range tree {
			if tree[name] = json(text); filepath.Ext(name) == ".toml" {
				tree[name] = toml(text)
			}
		}
		return tree
	}
	both := func(f rewrite) installTree { return each(f, f) }
	constant := func(text string) rewrite { return func(string) string { return text } }
	comment := func(mark string) rewrite {
		return func(s string) string {
			return mark + " {mine}\n" + strings.ReplaceAll(s, "\n", " "+mark+" [why]\n") + mark + " end"
		}
	}
	empties := each(constant("{ }"), constant("\n"))
	maps.Copy(empties, installTree{
		".claude.json":           `{"mcpServers": {}}`,
		".claude/settings.json":  "{\n  \"permissions\": {\"allow\": [ ]},\n  \"hooks\": {\n    \"SessionStart\": [\n    ]\n  },\n  \"statusLine\": {}\n}\n",
		".codex/config.toml":     "[mcp_servers]\n",
		".gemini/policies/":      "",
		".kimi-code/config.toml": "hooks = []\n\n[providers]\n",
		".kimi-code/tui.toml":    "[status_line]\ncommand = ''\n",
	})
	return map[string]installTree{
		"other tools' entries": installSamples(),
		"comments":             each(comment("//"), comment("#")),
		"CRLF":                 both(strings.NewReplacer("\n", "\r\n").Replace),
		"BOM":                  both(func(s string) string { return "\ufeff" + s }),
		"tabs":                 both(strings.NewReplacer("  ", "\t").Replace),
		"no final newline":     both(strings.TrimSpace),
		"minified":             each(func(s string) string { return gjson.Get(s, "@ugly").Raw }, strings.NewReplacer(" = ", "=", "\n\n", "\n").Replace),
		"empty files":          both(constant("")),
		"only comments":        each(constant("// none yet\n"), constant("# none yet\n")),
		"empty containers":     empties,
		"missing files":        installFolders(),
		"missing directories":  {},
	}
}

// installEverything asks for every part in every harness, present or not.
var installEverything = []string{"--claude", "--codex", "--gemini", "--kimi", "--opencode", "--pi", "--copilot", "--qwen", "--status-line"}

func TestInstallI1UninstallGivesBackTheSameBytes(t *testing.T) {
	t.Parallel()
	for shape, tree := range installShapes() {
		t.Run(shape, func(t *testing.T) {
			u := installUser(t, tree)
			original := installSnapshot(u)
			installRun(u, installEverything...)
			for _, h := range installTargets {
				installWantWorking(u, h, binary)
			}
			installed := installSnapshot(u)
			for name, text := range tree {
				if now := installed[name]; strings.Contains(text, "\r\n") && strings.Count(now, "\n") != strings.Count(now, "\r\n") {
					t.Errorf("%s has mixed line ends:\n%q", name, now)
				}
				for _, theirs := range []string{"greet", "docs-server", "[why]", "\ufeff"} {
					if strings.Count(installed[name], theirs) != strings.Count(text, theirs) {
						t.Errorf("%s lost a %q:\n%s", name, theirs, installed[name])
					}
				}
			}

			again := installRun(u, installEverything...)
			wantIn(t, again, "already up to date")
			wantNotIn(t, again, "restart")
			installWantTree(u, "after a second install", installed)

			u.run("uninstall")
			installWantTree(u, "after uninstall", original)
		})
	}
}

func TestInstallI1PartsComeAndGoInAnyOrder(t *testing.T) {
	t.Parallel()
	for shape, tree := range installShapes() {
		t.Run(shape, func(t *testing.T) {
			u := installUser(t, tree)
			original := installSnapshot(u)
			u.run("hooks", "install", "--claude", "--codex", "--gemini", "--kimi", "--opencode", "--pi", "--copilot", "--qwen")
			installRun(u, "--no-approve", "--status-line")
			installRun(u)
			u.run("hooks", "uninstall")
			installRun(u, "--tools", "core")
			u.run("uninstall")
			installWantTree(u, "after uninstall", original)
		})
	}
}

func TestInstallDryRunPrintsADiffThatApplies(t *testing.T) {
	t.Parallel()
	for shape, tree := range installShapes() {
		t.Run(shape, func(t *testing.T) {
			u := installUser(t, tree)
			for _, command := range [][]string{append([]string{"install", "--no-service"}, installEverything...), {"uninstall"}} {
				before := installSnapshot(u)
				diff := u.run(append(command, "--dry-run")...)
				installWantTree(u, "after a dry run", before)

				// The diff is applied to a copy, with the home's own path stripped off.
				twin := newUser(t)
				installWrite(twin, before)
				depth := strconv.Itoa(strings.Count(u.Dir, "/") + 1)
				if r := twin.in(twin.Dir).exec(diff, "git", "apply", "--whitespace=nowarn", "--exclude=.config/agent-mail/*", "-p"+depth); r.status != 0 {
					t.Fatalf("the diff of %s does not apply: %s\n%s", command[0], r.errs, diff)
				}
				u.run(command...)
				patched, written := installSnapshot(twin), installSnapshot(u)
				for _, tree := range []installTree{patched, written} {
					maps.DeleteFunc(tree, func(name, _ string) bool { return strings.HasSuffix(name, "/") })
				}
				if !maps.Equal(patched, written) {
					t.Fatalf("the diff gives\n%q\nbut %s wrote\n%q", patched, command[0], written)
				}
			}
		})
	}
}

func TestInstallDryRunStartsAndKeepsNothing(t *testing.T) {
	u := installUser(t, installSamples())
	wantIn(t, u.run("install", "--dry-run"), "Nothing was changed", "+++ "+u.Path(".config/agent-mail/config.toml"))
	if installExists(u, ".local") || installExists(u, ".config/agent-mail") {
		t.Fatal("a dry run made our own directories")
	}
}

func TestInstallI2UnparsableFileIsLeftAlone(t *testing.T) {
	t.Parallel()
	for file := range installSamples() {
		t.Run(file, func(t *testing.T) {
			broken := "{\n  \"a\": 1,\n  \"b\" 2\n}\n"
			if filepath.Ext(file) == ".toml" {
				broken = "a = 1\n\nb 2\n"
			}
			u := installUser(t, installSamples())
			installWrite(u, installTree{file: broken})
			original := installSnapshot(u)

			wantIn(t, installFails(u, "install", "--no-service", "--status-line").errs, u.Path(file), "line 3")
			if got := installRead(u, file); got != broken {
				t.Fatalf("the file became %q", got)
			}
			for _, h := range installTargets {
				if !strings.HasPrefix(file, h.folder) {
					installWantWorking(u, h, binary)
				}
			}
			wantIn(t, installFails(u, "uninstall").errs, u.Path(file), "line 3")
			installWantTree(u, "after uninstall", original)
		})
	}
}

func TestInstallI2WrongTypeIsNamed(t *testing.T) {
	const settings = `{"hooks": "none"}`
	u := installUser(t, installTree{".claude/settings.json": settings})
	wantIn(t, installFails(u, "install", "--no-service").errs, "settings.json", "hooks is a string")
	if got := installRead(u, ".claude/settings.json"); got != settings {
		t.Fatalf("the file became %q", got)
	}
}
