//go:build harness

package e2e

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"agentmail/cmd/internal/rig"
)

func TestHarnessOpenCodeNeedsARuleExactlyWhenWeSaySo(t *testing.T) {
	for name, c := range openCodeRuleCases {
		t.Run(name, func(t *testing.T) {
			home := rig.NewHome(t, filepath.Dir(binary), rig.OpenCode)
			u := userOf(t, home.Home, home.Project)
			c.write(u)
			wantSame(t, "install gives advice", strings.Contains(installRun(u, "--server-name", c.serverName()), `"allow"`), c.advice != "")
			// A one-shot run turns down whatever it would have to ask about.
			try := func() (offered, ran bool) {
				requests := home.Session(rig.OpenCode).Prompt("hello", rig.Then(func(r rig.Request) rig.Step {
					if offered = slices.Contains(r.Tools, c.serverName()+"_list_sessions"); !offered {
						return rig.Say("no such tool")
					}
					return rig.Call(c.serverName(), "list_sessions", json.RawMessage(`{}`))
				}))
				// The rig does not record a request that offers no tool at all.
				return offered, offered && strings.Contains(strings.Join(last(requests).ToolResults, ""), "(you)")
			}
			offered, ran := try()
			wantSame(t, "the tool is offered", offered, !c.denies)
			wantSame(t, "the tool runs", ran, c.advice == "")
			if !ran {
				c.afterAdvice().write(u)
				_, ran = try()
				wantSame(t, "the tool runs once the advice is followed", ran, true)
			}
		})
	}
}
