package e2e

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"agentmail/installer/doctor"
	"agentmail/installer/splice"
	"agentmail/integrations/harness"
)

// An installTree holds files by their path under the home. A directory's path ends
// in a slash, and a symbolic link's content is "-> " and its target.
type installTree map[string]string

// An installTarget is where one harness keeps what we edit.
type installTarget struct {
	name, folder string
	// variable moves the directory; moved is where it then is under the variable's value.
	variable, moved string
	// The files of our MCP entry, hooks, approvals and status line; the last two may be empty.
	server, hooks, approvals, statusLine string
	// serverKey and statusKey lead to the MCP entry and the status line's command.
	serverKey, statusKey string
}

// hasPlugin reports whether its hooks are a script of ours, rather than commands in a config file.
func (h installTarget) hasPlugin() bool { return filepath.Ext(h.hooks) == ".js" }

var installTargets = []installTarget{
	{
		name: "claude", folder: ".claude", variable: "CLAUDE_CONFIG_DIR",
		server: ".claude.json", hooks: ".claude/settings.json", approvals: ".claude/settings.json", statusLine: ".claude/settings.json",
		serverKey: "mcpServers.agent-mail", statusKey: "statusLine.command",
	},
	{
		name: "codex", folder: ".codex", variable: "CODEX_HOME",
		server: ".codex/config.toml", hooks: ".codex/hooks.json", approvals: ".codex/config.toml",
		serverKey: "mcp_servers.agent-mail",
	},
	{
		name: "gemini", folder: ".gemini", variable: "GEMINI_CLI_HOME", moved: ".gemini",
		server: ".gemini/settings.json", hooks: ".gemini/settings.json", approvals: ".gemini/policies/agent-mail.toml",
		serverKey: "mcpServers.agent-mail",
	},
	{
		name: "kimi", folder: ".kimi-code", variable: "KIMI_CODE_HOME",
		server: ".kimi-code/mcp.json", hooks: ".kimi-code/config.toml", statusLine: ".kimi-code/tui.toml",
		serverKey: "mcpServers.agent-mail", statusKey: "status_line.command",
	},
	{
		name: "opencode", folder: ".config/opencode", variable: "XDG_CONFIG_HOME", moved: "opencode",
		server: ".config/opencode/opencode.json", hooks: ".config/opencode/plugins/agent-mail.js",
		serverKey: "mcp.agent-mail",
	},
	{
		name: "pi", folder: ".pi/agent", variable: "PI_CODING_AGENT_DIR",
		server: ".pi/agent/mcp.json", hooks: ".pi/agent/extensions/agent-mail.js",
		serverKey: "mcpServers.agent-mail",
	},
	{
		name: "copilot", folder: ".copilot", variable: "COPILOT_HOME",
		server: ".copilot/mcp-config.json", hooks: ".copilot/hooks/agent-mail.json", statusLine: ".copilot/settings.json",
		serverKey: "mcpServers.agent-mail", statusKey: "statusLine.command",
	},
	{
		name: "qwen", folder: ".qwen", variable: "QWEN_HOME",
		server: ".qwen/settings.json", hooks: ".qwen/settings.json", approvals: ".qwen/settings.json", statusLine: ".qwen/settings.json",
		serverKey: "mcpServers.agent-mail", statusKey: "ui.statusLine.command",
	},
}

// installSamples are the files of someone who has used every harness for a while.
func installSamples() installTree {
	const servers = `  "mcpServers": {
    "docs": {
      "command": "docs-server",
      "args": ["--port", "1"]
    }
  }`
	const hooks = `  "hooks": {
    "SessionStart": [
      {
        "hooks": [
          { "type": "command", "command": "greet" }
        ]
      }
    ]
  }`
	return installTree{
		".claude.json": "{\n  \"numStartups\": 1e2,\n  \"name\": \"Zo\\u00eb <é>\",\n" + servers + "\n}\n",
		".claude/settings.json": `{
  "permissions": {
    "allow": [
      "Bash(ls)"
    ]
  },
  "statusLine": { "type": "command", "command": "echo 'it'\\''s mine'" },
` + hooks + "\n}\n",
		".codex/config.toml":    "model = 'big'\n\n[mcp_servers.docs]\ncommand = \"docs-server\"\nargs = [\n  \"--port\",\n]\n\n[tui]\ntheme = \"dark\"\n",
		".codex/hooks.json":     "{\n" + hooks + "\n}\n",
		".gemini/settings.json": "{\n" + servers + ",\n" + hooks + "\n}\n",
		".kimi-code/mcp.json":   "{\n" + servers + "\n}\n",
		".kimi-code/config.toml": "default_model = \"big\"\n\n[[hooks]]\nevent = \"SessionStart\"\ncommand = \"greet\"\n\n" +
			"[providers.local]\n  type = \"openai\"\n",
		".kimi-code/tui.toml":        "theme = \"dark\"\n\n[status_line]\ncommand = \"echo mine\"\n",
		".config/opencode/tui.jsonc": "{\n  \"plugin\": [\"./clock.js\"]\n}\n",
		".config/opencode/opencode.json": `{
  "$schema": "https://opencode.ai/config.json",
  "mcp": {
    "docs": { "type": "local", "command": ["docs-server", "--port", "1"] }
  },
  "permission": "ask"
}
`,
		".pi/agent/mcp.json":             "{\n" + servers + "\n}\n",
		".copilot/mcp-config.json":       "{\n" + servers + "\n}\n",
		".copilot/hooks/agent-mail.json": "{\n  \"version\": 1,\n" + hooks + "\n}\n",
		".copilot/settings.json":         "{\n  \"statusLine\": { \"command\": \"echo mine\" }\n}\n",
		".qwen/settings.json":            "{\n  \"ui\": { \"statusLine\": { \"type\": \"command\", \"command\": \"echo mine\" } },\n" + servers + ",\n" + hooks + "\n}\n",
	}
}

// installFolders are those of harnesses that have been started and never configured.
func installFolders() installTree {
	tree := installTree{}
	for _, h := range installTargets {
		tree[h.folder+"/"] = ""
	}
	return tree
}

// installUser makes a user who has these files, and lets the test run beside others.
func installUser(t *testing.T, tree installTree) *user {
	t.Helper()
	t.Parallel()
	u := newUser(t)
	installWrite(u, tree)
	return u
}

// installEach runs a test for each harness.
func installEach(t *testing.T, test func(*testing.T, installTarget)) {
	t.Parallel()
	for _, h := range installTargets {
		t.Run(h.name, func(t *testing.T) { test(t, h) })
	}
}

// installRun installs without the daemon.
func installRun(u *user, flags ...string) string {
	u.t.Helper()
	return u.run(append([]string{"install", "--no-service"}, flags...)...)
}

// installFails runs agent-mail, which must exit 1.
func installFails(u *user, args ...string) result {
	u.t.Helper()
	r := u.try(args...)
	if r.status != 1 {
		u.t.Fatalf("agent-mail %q exited %d, want 1:\n%s%s", args, r.status, r.out, r.errs)
	}
	return r
}

// installFrom installs through a link to the binary in another directory, and returns the link.
func installFrom(u *user, folder string, flags ...string) string {
	u.t.Helper()
	link := filepath.Join("app", folder, "agent-mail")
	installWrite(u, installTree{link: "-> " + binary})
	if r := u.exec("", u.Path(link), append([]string{"install", "--no-service"}, flags...)...); r.status != 0 {
		u.t.Fatalf("install exited %d:\n%s%s", r.status, r.out, r.errs)
	}
	return u.Path(link)
}

func installWrite(u *user, tree installTree) {
	u.t.Helper()
	for name, content := range tree {
		check(u.t, os.MkdirAll(u.Path(filepath.Dir(name)), 0o700))
		if target, isLink := strings.CutPrefix(content, "-> "); isLink {
			check(u.t, os.Symlink(target, u.Path(name)))
		} else if !strings.HasSuffix(name, "/") {
			check(u.t, os.WriteFile(u.Path(name), []byte(content), 0o600))
		}
	}
}

// installSnapshot reads the home, but for the project and the directories of our own files.
func installSnapshot(u *user) installTree {
	u.t.Helper()
	tree := installTree{}
	check(u.t, fs.WalkDir(os.DirFS(u.Dir), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || name == "." || name == ".config":
			return err
		case slices.Contains([]string{"app", ".local", ".config/agent-mail"}, name):
			return fs.SkipDir
		case entry.IsDir():
			tree[name+"/"] = ""
		case entry.Type() == fs.ModeSymlink:
			target, err := os.Readlink(u.Path(name))
			tree[name] = "-> " + target
			return err
		default:
			tree[name] = installRead(u, name)
		}
		return nil
	}))
	return tree
}

func installWantTree(u *user, when string, want installTree) {
	u.t.Helper()
	got := installSnapshot(u)
	for name, content := range got {
		if wanted, ok := want[name]; !ok {
			u.t.Errorf("%s, %s should not exist; it holds:\n%s", when, name, content)
		} else if content != wanted {
			u.t.Errorf("%s, %s holds\n%q\nwant\n%q", when, name, content, wanted)
		}
	}
	for name := range maps.Keys(want) {
		if _, ok := got[name]; !ok {
			u.t.Errorf("%s, %s is missing", when, name)
		}
	}
}

func installRead(u *user, file string) string {
	u.t.Helper()
	data, err := os.ReadFile(u.Path(file))
	check(u.t, err)
	return string(data)
}

func installParse(u *user, file string) *splice.Document {
	u.t.Helper()
	format := splice.JSON
	if filepath.Ext(file) == ".toml" {
		format = splice.TOML
	}
	doc, err := splice.Parse(format, []byte(installRead(u, file)))
	check(u.t, err)
	return doc
}

// installGet reads the value at a gjson path of a JSON or TOML file.
func installGet(u *user, file, path string) gjson.Result {
	u.t.Helper()
	return installParse(u, file).Get(nil).Get(path)
}

// installSet makes an edit of the user's at a dotted path. A last step of "+" appends.
func installSet(u *user, file, path, value string) {
	u.t.Helper()
	doc := installParse(u, file)
	if list, appends := strings.CutSuffix(path, ".+"); appends {
		check(u.t, doc.Append(strings.Split(list, "."), value))
	} else {
		check(u.t, doc.Set(strings.Split(path, "."), value))
	}
	installWrite(u, installTree{file: string(doc.Bytes())})
}

// installedServer returns the program and arguments of our MCP entry.
func installedServer(u *user, h installTarget) []string {
	u.t.Helper()
	return harness.ServerCommand(installGet(u, h.server, h.serverKey))
}

// installedHooks lists the commands of our hooks. For a plugin, it is the program that that runs.
func installedHooks(u *user, h installTarget) (commands []string) {
	u.t.Helper()
	if h.hasPlugin() {
		_, exe, _ := strings.Cut(installRead(u, h.hooks), "const exe = ")
		return []string{gjson.Parse(exe).Str}
	}
	for _, command := range installGet(u, h.hooks, "hooks.@dig:command").Array() {
		if strings.Contains(command.Str, "--harness "+h.name) {
			commands = append(commands, command.Str)
		}
	}
	return commands
}

// installWantWorking checks that a harness has our server and hooks, and that all run exe.
func installWantWorking(u *user, h installTarget, exe string) {
	u.t.Helper()
	if got := installedServer(u, h); slices.Index(got, exe) != 0 {
		u.t.Fatalf("%s's server runs %q, want %q", h.name, got, exe)
	}
	hooks := installedHooks(u, h)
	if len(hooks) == 0 {
		u.t.Fatalf("%s has no hook of ours", h.name)
	}
	for _, command := range hooks {
		wantIn(u.t, command, exe)
	}
}

func installLoseJournal(u *user) {
	u.t.Helper()
	check(u.t, os.Remove(u.Path(".local/state/agent-mail/install.json")))
}

func installExists(u *user, name string) bool {
	_, err := os.Lstat(u.Path(name))
	return err == nil
}

// doctorUser has every harness set up and no daemon. PATH holds only what a test puts in bin.
func doctorUser(t *testing.T) *user {
	t.Helper()
	u := installUser(t, installSamples())
	u = u.with("PATH="+u.Path("bin"), "TMPDIR="+u.Path("tmp"), "AGENT_MAIL_CLAUDE_MANAGED_SETTINGS="+u.Path("managed.json"))
	installWrite(u, installTree{
		"bin/": "", "tmp/": "", ".config/opencode/": "",
		".config/agent-mail/config.toml": "hook_timeout = \"15s\"\n", // the machine may be busy
		".gemini/trustedFolders.json":    fmt.Sprintf(`{%q: "TRUST_FOLDER"}`, u.Dir),
	})
	installRun(u)
	return u
}

// doctorFindings runs doctor, and returns a line for each finding of a level.
func doctorFindings(u *user, level harness.Level, flags ...string) (lines []string) {
	u.t.Helper()
	r := u.try(append([]string{"doctor", "--json"}, flags...)...)
	var report doctor.Report
	if err := json.Unmarshal([]byte(r.out), &report); err != nil {
		u.t.Fatalf("doctor printed %q and %q: %v", r.out, r.errs, err)
	}
	wantStatus := 0
	for _, group := range report.Groups {
		for _, f := range group.Findings {
			if f.Level == level {
				lines = append(lines, fmt.Sprintf("%s %s: %s => %s", group.Name, f.Check, f.Detail, f.Fix))
			}
			if f.Level == harness.Fail {
				wantStatus = 1
			}
			if (f.Level == harness.Pass) != (f.Fix == "") {
				u.t.Errorf("all but a pass must have a fix: %+v", f)
			}
		}
	}
	if r.status != wantStatus || report.Healthy != (wantStatus == 0) {
		u.t.Fatalf("doctor exited %d with:\n%s", r.status, r.out)
	}
	return lines
}

// doctorWantFailures expects exactly one failure for each pattern, whose parts are separated by *.
func doctorWantFailures(u *user, flags []string, patterns ...string) {
	u.t.Helper()
	failures := doctorFindings(u, harness.Fail, flags...)
	if len(failures) != len(patterns) {
		u.t.Fatalf("want the failures %q, got:\n%s", patterns, strings.Join(failures, "\n"))
	}
	for i, pattern := range patterns {
		wantIn(u.t, failures[i], strings.Split(pattern, "*")...)
	}
}

func unusedPort(t *testing.T) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	defer listener.Close()
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
}

func claudeHTTPEntry(address, token string) string {
	return fmt.Sprintf(`{
  "mcpServers": {
    "mcp-agent-mail": {
      "type": "http",
      "url": "http://%s/mcp/",
      "headers": { "Authorization": "Bearer %s" }
    }
  }
}
`, address, token)
}
