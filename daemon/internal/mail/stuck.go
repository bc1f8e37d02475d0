package mail

import (
	"time"

	"agentmail/daemon/api"
	"agentmail/daemon/api/render"
	"agentmail/daemon/internal/roster"
	"agentmail/daemon/internal/store"
)

// briefApproval is how long the person may take over one before others hear that it holds an agent up.
const briefApproval = time.Minute

// noteStuck records what a hook shows of whether its session can go on. A subagent's request is on its parent's screen.
func noteStuck(c *roster.Call, actor *roster.Actor, req api.AttendRequest) {
	s := *actor.Agent.Session
	ownEvent := c.SubagentOf(actor) == 0
	switch req.Moment {
	case api.Asking:
		if !req.Unattended { // a one-shot run refuses for itself
			s.Stuck, s.StuckAt = api.Approval, c.Now
		}
	case api.Interrupt:
		if ownEvent {
			s.Stuck, s.StuckAt = req.Cause, c.Now
		}
	case api.Prompt, api.AfterTool, api.TurnEnd, api.Answered, api.SubagentEnd:
		if s.Stuck == api.Approval || (ownEvent && (req.Moment == api.Prompt || req.Moment == api.AfterTool)) {
			s.Stuck = ""
		}
	}
	if s.Stuck == "" {
		s.StuckAt = 0
	}
	if s != *actor.Agent.Session {
		c.SetSession(actor.Agent, s)
		c.Emit(api.AgentChanged, actor.Agent.About())
	}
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
			need := needOf(kind, a, nil, "%s %s in %s", a.Name, text, render.Client(c.Describe(a)))
			need.Since = presence.Since
			needs = append(needs, need)
		}
	}
	return needs
}
