package compat

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"

	"agentmail/cmd/internal/cli/cmdutil"
	"agentmail/daemon/local"
	"agentmail/integrations/compat/mailbox"
	"agentmail/integrations/harness"
)

// A plain shell has no session to tell its agent by. So the name that a macro takes
// there is remembered for that terminal and project, in a file on the terminal's machine.

func nameFile(project string) string {
	paths, err := cmdutil.Locate()
	if err != nil {
		return ""
	}
	leader, _ := unix.Getsid(0)
	process, _ := local.Find(leader)
	return filepath.Join(paths.State, "terminals", fmt.Sprintf("%.12x", sha256.Sum256([]byte(harness.JSON(process)+project))))
}

// rememberName is done at best effort, since --agent always works.
func rememberName(joined mailbox.Joined) {
	file := nameFile(joined.Project.HumanKey)
	if file == "" || joined.AgentName == "" || os.MkdirAll(filepath.Dir(file), 0o700) != nil {
		return
	}
	others, _ := os.ReadDir(filepath.Dir(file))
	for _, other := range others {
		if info, err := other.Info(); err == nil && time.Since(info.ModTime()) > 30*24*time.Hour {
			_ = os.Remove(filepath.Join(filepath.Dir(file), other.Name()))
		}
	}
	_ = os.WriteFile(file, []byte(joined.AgentName), 0o600)
}

// rememberedName is the name that this terminal last took in a project, unless the shell is in a session.
func rememberedName(ctx context.Context, client mailbox.Client, in mailbox.In) string {
	me, site, err := client.Identify(ctx, mailbox.By{In: in})
	if err != nil || me.Agent != nil {
		return ""
	}
	name, _ := os.ReadFile(nameFile(site.Place.Project))
	return string(name)
}
