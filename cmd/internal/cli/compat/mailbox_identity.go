package compat

import (
	"context"
	"time"

	"golang.org/x/sys/unix"

	"agentmail/daemon/api"
	"agentmail/daemon/local"
	"agentmail/integrations/compat/mailbox"
	"agentmail/integrations/harness"
)

// A plain shell has no session to tell its agent by. So the name that a macro
// takes there is remembered for that terminal and project.

func terminalNote(project string) string {
	leader, _ := unix.Getsid(0)
	process, _ := local.Find(leader)
	return "mailbox.terminal " + harness.JSON(process) + " " + project
}

// rememberName is done at best effort, since --agent always works.
func rememberName(ctx context.Context, client mailbox.Client, joined mailbox.Joined) {
	notes := map[string]string{terminalNote(joined.Project.HumanKey): joined.AgentName}
	_, _ = api.PutNotes.Call(ctx, client.Service, api.Caller{}, api.PutNotesRequest{Notes: notes, TTL: 7 * 24 * time.Hour})
}

// rememberedName is the name that this terminal last took in a project, unless the shell is in a session.
func rememberedName(ctx context.Context, client mailbox.Client, in mailbox.In) string {
	me, site, err := client.Identify(ctx, mailbox.By{In: in})
	if err != nil || me.Agent != nil {
		return ""
	}
	key := terminalNote(site.Place.Project)
	notes, _ := api.GetNotes.Call(ctx, client.Service, api.Caller{}, api.GetNotesRequest{Keys: []string{key}})
	return notes[key]
}
