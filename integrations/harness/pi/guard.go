package pi

import (
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"golang.org/x/text/unicode/norm"

	"agentmail/daemon/local"
	"agentmail/integrations/harness"
)

var guardedTools = harness.Tools{Event: "tool_call", List: []harness.Tool{
	{Name: "edit", File: "path", Opens: editedFile},
	{Name: "write", File: "path", Content: "content", Opens: writtenFile},
	{Name: "bash", Command: "command"},
	{Name: "powershell", Command: "command"},
}}

func (Harness) DecodeTool(payload gjson.Result) harness.ToolUse {
	return guardedTools.Decode(payload)
}

func (Harness) EncodeDenial(reason string) string {
	return harness.ScriptReply{Deny: reason}.Encode()
}

func writtenFile(dir, written string, _ gjson.Result) []string {
	return []string{harness.Tidy(dir, expanded(written))}
}

// editedFile takes the first spelling that names something.
func editedFile(dir, written string, _ gjson.Result) []string {
	paths := spellings(expanded(written))
	for _, path := range paths {
		if _, err := os.Lstat(harness.Tidy(dir, path)); err == nil {
			return []string{harness.Tidy(dir, path)}
		}
	}
	return []string{harness.Tidy(dir, paths[0])}
}

// expanded reads a leading ~, or a file URL, in which Node takes a backslash for a slash.
func expanded(written string) string {
	if !strings.HasPrefix(written, "file://") {
		return local.ExpandHome(written)
	}
	address, err := url.Parse(strings.NewReplacer(`\`, "/", "\t", "", "\n", "", "\r", "").Replace(strings.TrimRight(written, " ")))
	if err != nil {
		return written // pi refuses it too
	}
	return address.Path
}

// spellings lists a path and then, in pi's order, the ways in which macOS might have written it.
func spellings(path string) (all []string) {
	plain := regexp.MustCompile(`[\x{A0}\x{2000}-\x{200A}\x{202F}\x{205F}\x{3000}]`).ReplaceAllString(path, " ")
	hour, curly := regexp.MustCompile(`(?i) ([AP]M\.)`), strings.NewReplacer("'", "’")
	for _, form := range []string{path, plain} {
		decomposed := norm.NFD.String(form)
		all = append(all, form, hour.ReplaceAllString(form, "\u202f$1"), decomposed, curly.Replace(form), curly.Replace(decomposed))
	}
	return slices.Compact(all)
}
