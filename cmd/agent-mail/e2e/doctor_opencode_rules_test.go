package e2e

import (
	"strings"
	"testing"

	"agentmail/integrations/harness"
)

func TestDoctorNamesTheRuleThatOpenCodeNeeds(t *testing.T) {
	t.Parallel()
	for name, c := range openCodeRuleCases {
		t.Run(name, func(t *testing.T) {
			u := installUser(t, installTree{openCodeFolder + "opencode.json": "{}"})
			file := c.write(u)
			installRun(u, "--server-name", c.serverName())
			if c.advice != "" {
				level := harness.Note
				if c.denies {
					level = harness.Fail
				}
				wantIn(t, strings.Join(doctorFindings(u, level), "\n"), "opencode permissions: ", c.advice, file)
				c.afterAdvice().write(u)
			}
			wantNotIn(t, u.try("doctor").out, `"allow"`)
		})
	}
}
