package opencode

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
	"github.com/tidwall/gjson"

	"agentmail/integrations/harness"
)

// OpenCode merges its configs key by key: a repeated key takes the later value
// but keeps the earlier place. Of the rules that then match a tool, the last wins.

// A source is one config, from a file or a variable.
type source struct {
	name   string
	config gjson.Result
}

// sources lists the configs that apply in a directory, in the order in which OpenCode merges them.
func sources(getenv func(string) string, folder, dir string) (all []source) {
	read := func(dir string, files ...string) {
		for _, file := range files {
			all = append(all, source{filepath.Join(dir, file), harness.ReadConfig(filepath.Join(dir, file))})
		}
	}
	read(folder, "config.json", "opencode.json", "opencode.jsonc")
	if file := getenv("OPENCODE_CONFIG"); file != "" {
		read("", file)
	}
	var project []string
	if off := strings.ToLower(getenv("OPENCODE_DISABLE_PROJECT_CONFIG")); off != "1" && off != "true" {
		project = upToCheckout(dir)
	}
	for _, dir := range slices.Backward(project) {
		read(dir, "opencode.json", "opencode.jsonc")
	}
	if home := getenv("HOME"); !slices.Contains(project, home) {
		project = append(project, home)
	}
	for _, dir := range project {
		read(filepath.Join(dir, ".opencode"), "opencode.json", "opencode.jsonc")
	}
	if dir := getenv("OPENCODE_CONFIG_DIR"); dir != "" {
		read(dir, "opencode.json", "opencode.jsonc")
	}
	content, _ := hujson.Standardize([]byte(getenv("OPENCODE_CONFIG_CONTENT"))) // what does not parse has no rules
	all = append(all, source{"OPENCODE_CONFIG_CONTENT", gjson.ParseBytes(content)})
	if rules := getenv("OPENCODE_PERMISSION"); gjson.Valid(rules) {
		all = append(all, source{permissionVariable, gjson.Parse(`{"permission":` + rules + `}`)})
	}
	return all
}

// permissionVariable holds what a file has under "permission".
const permissionVariable = "OPENCODE_PERMISSION"

// upToCheckout lists a directory and its parents, as far as the top of its checkout.
func upToCheckout(dir string) (dirs []string) {
	for dir, _ = filepath.Abs(dir); ; dir = filepath.Dir(dir) {
		dirs = append(dirs, dir)
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil || dir == filepath.Dir(dir) {
			return dirs
		}
	}
}

// A rule says what happens to the tools that its pattern matches.
type rule struct {
	pattern, action string
	// source gave it its action, under the key section. isWord is true if that holds just the action.
	source, section string
	isWord          bool
	// origin is the source and key that gave it its place.
	origin [2]string
}

// rulesUnder merges the rules of the top level, or with a prefix those of an agent.
func rulesUnder(configs []source, prefix string) (rules []rule) {
	// The older "tools" switches come before all other rules.
	for _, key := range []string{"tools", "permission"} {
		for _, s := range configs {
			section := s.config.Get(prefix + key)
			isWord := section.Type == gjson.String
			if isWord {
				section = gjson.Parse(`{"*":` + section.Raw + `}`)
			}
			section.ForEach(func(pattern, value gjson.Result) bool {
				r := rule{pattern.Str, actionOf(value), s.name, prefix + "permission", isWord, [2]string{s.name, prefix + key}}
				if i := slices.IndexFunc(rules, func(old rule) bool { return old.pattern == r.pattern }); i < 0 {
					rules = append(rules, r)
				} else if r.action != "" {
					r.origin = rules[i].origin
					rules[i] = r
				}
				return true
			})
		}
	}
	return rules
}

// actionOf is what a rule's value means for an MCP tool, whose input OpenCode takes to be "*". It may be nothing.
func actionOf(value gjson.Result) (action string) {
	switch {
	case value.Type == gjson.True:
		return "allow"
	case value.Type == gjson.False:
		return "deny"
	case !value.IsObject():
		return value.Str
	}
	value.ForEach(func(input, choice gjson.Result) bool {
		if matches(input.Str, "*") {
			action = choice.Str
		}
		return true
	})
	return action
}

func matches(pattern, text string) bool {
	expression := strings.NewReplacer(`\*`, ".*", `\?`, ".").Replace(regexp.QuoteMeta(pattern))
	matched, _ := regexp.MatchString("^"+expression+"$", text) // a pattern that is not UTF-8 matches no tool
	return matched
}

// permissionFindings says which rule is needed, if the user's rules stop our tools in a directory.
// Only the default agent's rules count, since another agent is restricted on purpose.
func permissionFindings(in harness.Installation, dir string) []harness.Finding {
	configs, agent := sources(in.Getenv, configFolder(in), dir), "build"
	for _, s := range configs {
		agent = cmp.Or(s.config.Get("default_agent").Str, agent)
	}
	rules := slices.Concat(rulesUnder(configs, ""), rulesUnder(configs, "agent."+gjson.Escape(agent)+"."))
	latest, stopped, denied := -1, []string{}, 0
	for _, tool := range in.Approved {
		if i := decidingRule(rules, in.Server()+"_"+tool); i >= 0 && (rules[i].action == "ask" || rules[i].action == "deny") {
			latest, stopped = max(latest, i), append(stopped, tool)
			if rules[i].action == "deny" {
				denied++
			}
		}
	}
	if latest < 0 {
		return nil
	}
	cause, tools, effect := rules[latest], "our tools", "ask before it runs"
	if len(stopped) < len(in.Approved) {
		tools = strings.Join(stopped, ", ")
	}
	if cause.action == "deny" {
		effect = "hide"
	}
	finding := harness.Noted("permissions", remedy(rules, cause, in.Server()+"_*"), "the rule for %q makes OpenCode %s %s", cause.pattern, effect, tools)
	if denied == len(in.Approved) {
		finding.Level = harness.Fail
	}
	return []harness.Finding{finding}
}

func decidingRule(rules []rule, tool string) int {
	for i, r := range slices.Backward(rules) {
		if r.action != "" && matches(r.pattern, tool) {
			return i
		}
	}
	return -1
}

// remedy words the edit that puts a rule of ours after the one that is the cause.
func remedy(rules []rule, cause rule, ours string) string {
	aside := ""
	for ours != cause.pattern && slices.ContainsFunc(rules, func(r rule) bool {
		return r.pattern == ours && r.section == cause.section && r.origin != [2]string{cause.source, cause.section}
	}) {
		ours, aside = ours+"*", " (the extra * is needed, since a rule that another config has keeps its earlier place)"
	}
	switch {
	case cause.source == permissionVariable:
		return fmt.Sprintf(`make %q: "allow" the last rule in %s%s`, ours, cause.source, aside)
	case cause.isWord:
		return fmt.Sprintf(`change %q to {"*": %q, %q: "allow"} in %s%s`, cause.section, cause.action, ours, cause.source, aside)
	}
	return fmt.Sprintf(`make %q: "allow" the last rule of %q in %s%s`, ours, cause.section, cause.source, aside)
}
