package e2e

import (
	"regexp"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"agentmail/integrations/harness"
)

func TestInstructionsNameOnlyWhatExists(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	text := u.run("instructions")
	wantIn(t, text, "`send_mail`", "`claim_path`", "`wait_for_mail`")

	server := u.Command(t.Context(), u.cwd, binary, "mcp", "--tools", "core")
	core, err := connectMCP(t, "some-editor", &sdk.CommandTransport{Command: server}).ListTools(t.Context(), nil)
	check(t, err)
	for _, quoted := range regexp.MustCompile("`([^`]+)`").FindAllStringSubmatch(text, -1) {
		if command, ok := strings.CutPrefix(quoted[1], "agent-mail "); ok {
			words := strings.Fields(command)
			wantIn(t, u.run(append(words, "--help")...), "agent-mail "+words[0])
		} else {
			wantIn(t, harness.JSON(core), `"`+quoted[1]+`"`)
		}
	}
}
