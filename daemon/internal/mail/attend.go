package mail

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"agentmail/daemon/api"
	"agentmail/daemon/internal/roster"
	"agentmail/daemon/internal/store"
)

// repeatAfter is how often, during a turn, an agent is told again of the same mail.
const repeatAfter = 2 * time.Minute

// A visit is one hook's dealings with a session, which is stored at its end.
type visit struct {
	*roster.Call
	api.AttendRequest
	agent   *roster.Agent
	session roster.Session
	// listening are the session's identities that want to hear of mail.
	listening []int64
}

// Attend implements [api.Attend].
func Attend(c *roster.Call, req api.AttendRequest, reminders Reminders) (api.Notice, error) {
	notice := api.Notice{Now: c.Now}
	switch req.Moment {
	case api.SessionStart, api.Prompt, api.AfterTool, api.TurnEnd, api.Interrupt, api.Screen, api.Bell, api.SubagentEnd, api.Asking, api.Answered:
	case api.SessionEnd:
		c.Leave()
		return notice, nil
	case api.HostExit:
		c.Exit()
		return notice, nil
	default:
		return notice, api.Errorf(api.InvalidArgument, "%q is no moment of a hook event", req.Moment)
	}
	actor, err := hookActor(c, req)
	if err != nil || actor.Agent == nil {
		return notice, err
	}
	if req.Adopt != "" {
		actor = c.AdoptUID(actor, req.Adopt)
	}
	if !actor.InSession || actor.Agent.Owner != 0 {
		// With no session there are no turns to keep track of.
		if !req.Silent && (req.Moment == api.Prompt || req.Moment == api.SessionStart) {
			notice.Mail = announce(c, unmuted(c, actor))
		}
		return notice, nil
	}

	noteStuck(c, actor, req)
	if req.Moment == api.Asking || req.Moment == api.Answered {
		return notice, nil
	}
	if subagent := c.SubagentOf(actor); subagent != 0 || req.Moment == api.SubagentEnd {
		notice.Warning = attendSubagent(c, actor, req.Moment)
		return notice, nil
	}
	if req.Displaces {
		c.Displace(actor.Agent)
	}
	if req.Alone {
		c.EndSubagents(actor.Agent, 0)
	}
	v := &visit{c, req, actor.Agent, *actor.Agent.Session, unmuted(c, actor)}
	v.session.Hooked = true
	if req.Adopt != "" {
		v.session.Tools = cmp.Or(v.session.Tools, "mailbox") // it has no server of its own, and calls the daemon's
	}
	notice.Tools = v.session.Tools
	v.noteAttendance()
	v.session.Forgot = v.session.Forgot || req.Forgot
	if v.canWarn() {
		notice.Warning = strings.TrimSpace(strings.Join(append(v.remind(reminders), takeWarnings(c, v.agent, 0)), "\n"))
	}
	if req.Unprompted && v.session.Woken != 0 && v.session.Began == 0 {
		v.Woken = true // this is the first sign of the turn that the wake started
		v.prompt()
	}
	speak := true
	switch req.Moment {
	case api.Prompt:
		v.prompt()
	case api.AfterTool:
		speak = v.afterTool()
	case api.TurnEnd:
		speak = v.turnEnd(notice.Warning != "")
	case api.Interrupt:
		speak = false
		v.interrupt()
	case api.Screen:
		speak = false
	case api.Bell:
		speak, notice.Wake = false, v.bell()
	}
	if speak && !req.Silent {
		if !v.Woken { // a wake has said already that there is mail to fetch
			notice.Warning = strings.TrimSpace(notice.Warning + "\n" + strings.Join(readOut(c, actor, v.listening), "\n"))
		}
		// The time is kept to the second, which spares a burst of hooks their writes.
		notice.Mail = announce(c, v.listening)
		if notice.Mail != nil && c.Now.Sub(v.session.Noticed).Abs() >= time.Second {
			v.session.Noticed = c.Now
		}
	}
	// A name is no reason to extend a turn, and not worth a look at every tool call.
	if !req.Silent && !v.agent.Muted && !v.session.Introduced && (req.Moment == api.SessionStart || req.Moment == api.Prompt) {
		v.session.Introduced = introduce(c, actor, &notice)
	}
	was := *v.agent.Session
	c.SetSession(v.agent, v.session)
	if (was.Began != 0 && v.session.Began == 0) || (!was.Unattended && v.Unattended) {
		followUp(c, v.agent)
		mailLosses(c, v.agent)
	}
	return notice, nil
}

// attendSubagent returns a subagent's own news. It hears nothing of mail, and its hooks say nothing of its parent's turn.
func attendSubagent(c *roster.Call, actor *roster.Actor, moment api.Moment) string {
	switch subagent := c.SubagentOf(actor); {
	case subagent <= 0:
	case moment == api.SubagentEnd || moment == api.TurnEnd || moment == api.Interrupt:
		c.EndSubagents(actor.Agent, subagent)
		if !c.InTurn(actor.Agent) {
			mailLosses(c, actor.Agent)
		}
	case moment == api.AfterTool:
		return takeWarnings(c, actor.Agent, c.Enlist(actor))
	}
	return ""
}

func hookActor(c *roster.Call, req api.AttendRequest) (*roster.Actor, error) {
	switch {
	case req.Moment == api.Bell, req.Moment == api.Screen, req.Moment == api.Interrupt, req.Moment == api.SubagentEnd, req.Moment == api.Answered:
		return c.Recognize() // it may come late, for a session that has gone
	case req.Aside:
		return c.Actor()
	}
	return c.Follow(req.Fork)
}

// noteAttendance takes back a wake that nobody would see. The event lets one be sent when somebody would.
func (v *visit) noteAttendance() {
	if v.session.Unattended == v.Unattended {
		return
	}
	v.session.Unattended = v.Unattended
	v.Emit(api.AgentChanged, v.agent.About())
	if v.Unattended && v.session.Woken != 0 && !v.session.Rung {
		v.session.Woken = 0
		refund(v.Call, v.agent)
	}
}

// canWarn reports whether the model would hear a warning now. At the end of a turn, that extends it.
func (v *visit) canWarn() bool {
	switch v.Moment {
	case api.SessionStart, api.Prompt, api.AfterTool:
		return !v.Silent
	case api.TurnEnd:
		return !v.Silent && !v.Continued && !v.Unattended
	}
	return false
}

// beginTurn is also for a turn whose start no hook saw.
func (v *visit) beginTurn() {
	v.session.Prompted = true
	if !v.InTurn(v.agent) {
		v.session.Began = v.Now
	}
}

func (v *visit) prompt() {
	if v.Silent {
		return // a subagent's, which says nothing of the parent's turn
	}
	v.beginTurn()
	if v.Woken {
		spend(v.Call, v.listening)
	}
	v.session.Woken, v.session.Rung, v.session.Missed = 0, false, 0
	if !v.Automatic && !v.Woken {
		v.SetBudget(v.agent, roster.Budget{})
		v.Disinherit(v.agent)
	}
}

// afterTool reports whether there is news, or an old notice to repeat.
func (v *visit) afterTool() bool {
	if v.Silent {
		return false // a subagent may go on working after its parent's turn has ended
	}
	v.beginTurn()
	if v.session.Rung {
		// The wake came during a turn, and the harness has put it in here.
		spend(v.Call, v.listening)
		v.session.Woken, v.session.Rung = 0, false
	}
	return v.Now.Sub(v.session.Noticed).Abs() >= repeatAfter ||
		slices.ContainsFunc(v.listening, func(agent int64) bool { return hasUnannounced(v.Call, agent) })
}

// turnEnd reports whether to extend the turn. It decides in the transaction
// that marks the session idle, so any mail is either met here or wakes it.
// A warning extends it too, since that is the only chance that some harnesses give.
func (v *visit) turnEnd(warning bool) bool {
	if v.Silent {
		return false
	}
	queued := v.session.Woken != 0 && v.CanWake(&v.session)
	if queued {
		v.session.Woken = v.Now // only from now can it be answered
	}
	rousing := wakeable(v.Call, v.agent)
	extend := warning || (!v.Continued && !v.Unattended && !queued && hasRousing(v.Call, rousing) && charge(v.Call, v.agent))
	if extend {
		spend(v.Call, rousing)
		v.beginTurn()
	}
	if !extend || v.Last {
		v.rest()
	}
	return extend
}

func (v *visit) interrupt() {
	if v.Silent {
		return
	}
	if v.Paused {
		v.session.Missed = roster.MostMissed
	}
	v.rest()
}

func (v *visit) rest() {
	v.session.Began = 0
	v.Emit(api.SessionIdle, v.agent.About())
}

// bell reports whether a wake is outstanding and still has a reason.
func (v *visit) bell() bool {
	if v.session.Woken == 0 || v.session.Rung {
		return false
	}
	v.session.Rung = hasRousing(v.Call, wakeable(v.Call, v.agent))
	if !v.session.Rung {
		v.session.Woken = 0
		refund(v.Call, v.agent)
	}
	return v.session.Rung
}

// spend records that the agents' waiting mail has had its wake or its extended turn.
func spend(c *roster.Call, agents []int64) {
	for _, agent := range agents {
		const rousing = " deliveries INDEXED BY deliveries_untold "
		if store.Value[bool](c.Tx, "SELECT 1 FROM"+rousing+"WHERE agent_id = ? AND "+isRousing+" LIMIT 1", agent) {
			c.Exec("UPDATE"+rousing+"SET rouses = 0 WHERE agent_id = ? AND "+isRousing, agent)
		}
	}
}
