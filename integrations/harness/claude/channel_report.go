package claude

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"agentmail/daemon/api"
	"agentmail/integrations/harness"
)

// managedVariable names a file to read in place of the machine's managed settings.
const managedVariable = "AGENT_MAIL_CLAUDE_MANAGED_SETTINGS"

// channelReport checks the three steps that channels take. None can fail, since
// hooks announce mail without them.
func channelReport(e harness.Examination) []harness.Finding {
	const install = "run 'claude plugin marketplace add DIR' on a checkout of agent-mail, 'claude plugin install " + pluginID + "', then 'agent-mail install'"
	plugin := finding("channel-plugin", "the plugin "+pluginID+" is not enabled", install)
	managed := finding("channel-managed-settings", "not checked until the plugin is enabled", "enable the plugin first")
	launch := developmentFlag + " " + serverChannel(e.Getenv)
	if pluginEnabled(e.Getenv) {
		plugin = finding(plugin.Check, "the plugin "+pluginID+" is enabled", "")
		detail, fix := checkManaged(managedPath(e.Getenv))
		managed = finding(managed.Check, detail, fix)
		launch = channelsFlag + " plugin:" + pluginID
	}
	return []harness.Finding{plugin, managed, checkLaunches(e.Agents, launch)}
}

// finding is a pass if there is nothing to fix.
func finding(check, detail, fix string) harness.Finding {
	level := harness.Note
	if fix == "" {
		level = harness.Pass
	}
	return harness.Finding{Check: check, Level: level, Detail: detail, Fix: fix}
}

func managedPath(getenv func(string) string) string {
	switch chosen := getenv(managedVariable); {
	case chosen != "":
		return chosen
	case runtime.GOOS == "darwin":
		return "/Library/Application Support/ClaudeCode/managed-settings.json"
	}
	return "/etc/claude-code/managed-settings.json"
}

// checkManaged reads the file and then its drop-ins. It cannot see settings that
// an organization serves.
func checkManaged(path string) (detail, fix string) {
	const entry = `{"marketplace": "` + marketplace + `", "plugin": "` + pluginName + `"}`
	dropIns, _ := filepath.Glob(strings.TrimSuffix(path, ".json") + ".d/*.json")
	enabled, allowed := false, false
	for _, file := range append([]string{path}, dropIns...) {
		data, err := os.ReadFile(file)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil || !gjson.ValidBytes(data) {
			return file + " cannot be read as JSON", "as an administrator, correct it"
		}
		if value := gjson.GetBytes(data, "channelsEnabled"); value.Exists() {
			enabled = value.Type == gjson.True
		}
		allowed = allowed || slices.ContainsFunc(gjson.GetBytes(data, "allowedChannelPlugins").Array(), func(listed gjson.Result) bool {
			return listed.Get("plugin").Str == pluginName && listed.Get("marketplace").Str == marketplace
		})
	}
	var missing, steps []string
	if !enabled {
		missing, steps = append(missing, "enable channels"), append(steps, `set "channelsEnabled": true`)
	}
	if !allowed {
		missing, steps = append(missing, "allow the plugin"), append(steps, "add "+entry+` to the list "allowedChannelPlugins"`)
	}
	if len(missing) == 0 {
		return "the managed settings enable channels and allow the plugin", ""
	}
	return "the managed settings on this machine do not " + strings.Join(
		missing,
		" or ",
	), "as an administrator, " + strings.Join(steps, " and ") + " in " + path
}

func checkLaunches(agents []api.Agent, flag string) harness.Finding {
	const check = "channel-launch-flag"
	fix := "start Claude Code as 'claude " + flag + "'"
	var without []string
	running := false
	for _, agent := range agents {
		// A session whose MCP server has not started has no state to report.
		if s := agent.Session; s != nil && s.Channel != "" {
			running = true
			if s.Channel != api.ChannelAuthorized {
				without = append(without, fmt.Sprintf("%q (%s)", agent.Name, s.Channel))
			}
		}
	}
	switch {
	case !running:
		return finding(check, "no session is running to check", fix)
	case len(without) > 0:
		return finding(check, "not launched with our channel: "+strings.Join(without, ", "), fix)
	}
	return finding(check, "every running session was launched with our channel", "")
}
