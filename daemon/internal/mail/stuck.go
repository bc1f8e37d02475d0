package mail

import (
	"slices"
	"time"

	"agentmail/daemon/api"
	"agentmail/daemon/api/render"
	"agentmail/daemon/internal/roster"
	"agentmail/daemon/internal/store"
)

// briefApproval is how long the person may take over one before others hear that it holds an agent up.
const briefApproval = time.Minute

// noteStuck records what a hook shows of whether its session can go on.
func noteStuck(c *roster.Call, actor *roster.Actor, req api.AttendRequest) {
	s, subagent := *actor.Agent.Session, c.Caller.Subagent
	before := c.Dialogs(&s)
	dialogs := slices.DeleteFunc(slices.Clone(before), func(d roster.Dialog) bool { return closes(req, subagent, d) })
	asks := req.Moment == api.Asking && !req.Unattended // a one-shot run refuses for itself
	if asks && !req.Dialog.Recorded {
		dialogs = append(dialogs, roster.Dialog{Dialog: req.Dialog, Subagent: subagent, Opened: c.Now})
	}
	switch {
	case subagent == "" && req.Moment == api.Interrupt && req.Cause != "":
		if len(before) > 0 {
			c.SetDialogs(&s, nil)
		}
		if s.Stuck != req.Cause {
			s.Stuck, s.StuckAt = req.Cause, c.Now
		}
	case !slices.Equal(dialogs, before):
		c.SetDialogs(&s, dialogs)
	case subagent == "" && len(dialogs) == 0 && goesOn(req):
		s.Stuck, s.StuckAt = "", 0
	}
	if asks || s != *actor.Agent.Session {
		c.SetSession(actor.Agent, s)
		c.Emit(api.AgentChanged, actor.Agent.About())
	}
}

// closes reports whether an event of the session, or of that subagent, shows a dialog to be over.
// Other tools and other subagents go on while one is open.
func closes(req api.AttendRequest, subagent string, d roster.Dialog) bool {
	switch req.Moment {
	case api.Asking, api.Answered, api.AfterTool:
		return req.Dialog.ID == d.ID
	case api.Prompt:
		return subagent == "" && !req.Automatic // the person could type
	case api.TurnEnd, api.SubagentEnd:
		return subagent == d.Subagent
	case api.Interrupt:
		return subagent == d.Subagent || subagent == ""
	}
	return false
}

// goesOn reports whether an event shows that whatever stopped the session is past.
func goesOn(req api.AttendRequest) bool {
	switch req.Moment {
	case api.Prompt, api.TurnEnd, api.Asking:
		return true
	case api.AfterTool, api.SessionStart:
		return !req.Silent // one that nobody waits for may come late
	}
	return false
}

func stuckAgents(c *roster.Call, scope roster.Scope) (needs []api.Need) {
	const candidates = "SELECT agent_id FROM sessions INDEXED BY sessions_open WHERE ended_at = 0 AND (stuck != '' OR profile_file != '')"
	for _, a := range agentsIn(c, scope, store.Column[int64](c.Tx, candidates)) {
		presence, kind, text := c.Presence(a), api.NeedFailed, "was stopped by an error"
		switch presence.State {
		case api.Approval:
			kind, text = api.NeedApproval, "is waiting for your approval"
		case api.Limited:
			text = "was stopped by a usage limit"
		}
		if presence.Stuck() {
			need := needOf(kind, a, nil, "%s %s in %s", a.Name, text, render.Program(c.Describe(a)))
			need.Since = presence.Since
			needs = append(needs, need)
		}
	}
	return needs
}
