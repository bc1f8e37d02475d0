// Package hooks is what runs when a harness calls one of our hooks: the same
// logic for every harness. It imports the contracts in integrations, daemon/worktree and the leaves.
//
// A hook speaks with the authority of the system or the user, so its text is
// made only of our own words, counts, ids and registered names.
package hooks

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"agentmail/daemon/api"
	"agentmail/daemon/api/render"
	"agentmail/daemon/local"
	"agentmail/daemon/worktree"
	"agentmail/integrations/harness"
	"agentmail/integrations/resolve"
)

// A Hook is one run of a hook command.
type Hook struct {
	Service api.Service
	Table   harness.Table
	Self    harness.Self
	// Harness is the value of --harness. If empty, the payload decides.
	Harness string
	// As names an agent, for a hook in a harness that we do not know.
	As      string
	Payload gjson.Result
	// Bells is the directory for files that a harness watches.
	Bells  string
	Pulses local.Pulses
	// Remote is true if the daemon is elsewhere, and so can wake nobody here.
	Remote bool
	// Meanwhile takes what to print if the hook fails or runs out of time.
	Meanwhile func(text string)
	// Limit is the time that the hook has. It is asked only if the hook proves slow.
	Limit func() time.Duration
	// Copies is where uncommitted work is kept. If it is empty, none is.
	Copies worktree.Copies
	// Host names this machine, if Remote is set.
	Host string
	// FinishLater has a process that outlives the hook scan a checkout.
	FinishLater func(checkout string)
}

// An Answer is what a hook prints, and the status that it exits with.
type Answer struct {
	Text   string
	Status int
}

// harness returns the harness that ran the hook, or nil if none fits.
func (h Hook) harness() harness.Harness {
	if h.Harness != "" {
		return h.Table.Named(h.Harness)
	}
	return h.Table.Find(func(harness harness.Harness) bool { return harness.Recognizes(h.Payload) })
}

// Remind returns what the hook should print, which is nothing unless the agent
// has mail to fetch or has yet to be told its name.
func (h Hook) Remind(ctx context.Context) (Answer, error) {
	program := h.harness()
	if program == nil {
		text, err := h.remindPlainly(ctx)
		return Answer{Text: text}, err
	}
	event := program.Decode(h.Payload)
	if event.Moment == "" || event.SessionID == "" {
		return Answer{}, nil
	}
	host := h.Self.HookHost(program)
	if event.Moment == api.Prompt || event.Moment == api.AfterTool {
		h.Pulses.Outlived(host) // not at an ending, by when the server has often gone
	}
	if reader, ok := program.(harness.HostReader); ok {
		event = reader.ReadHost(event, harness.RunningHost{Process: host, Hook: h.Self})
	}
	session := h.Self.SessionIn(program, host, event.SessionID)
	event.AddEvidence(session)
	advice := program.Traits().IdleAdvice
	if waker, ok := program.(harness.Waker); ok && h.Remote {
		advice = "Mail cannot wake you; if you expect an answer, call wait_for_mail."
	} else if ok {
		session.WakeAddress = waker.WakeAddress(harness.WakeSite{Event: event, Host: host, Bells: h.Bells})
	}
	if event.Unattended || session.WakeAddress != "" {
		advice = "" // a wait in the background would keep a one-shot run going, and a wake makes it needless
	}
	caller := api.Caller{Via: api.ViaHook, As: h.As, Place: h.Self.Place(event.Dir), Session: session, Subagent: event.Subagent}
	// What a call or a turn did is recorded first, so that this hook can tell of it.
	var unseen error
	switch event.Moment {
	case api.AfterTool:
		unseen = h.afterTool(ctx, caller, program.DecodeTool(h.Payload), func(text string) {
			if !event.Silent || event.Subagent != "" {
				h.Meanwhile(program.Encode(event, harness.Reply{Context: harness.Prefix + text}))
			}
		})
	case api.TurnEnd, api.SubagentEnd, api.Interrupt:
		unseen = h.betweenCalls(ctx, caller, event.Moment)
	}
	event.OnlyIfQuiet = h.Self.Relayed
	notice, err := api.Attend.Call(ctx, h.Service, caller, event.AttendRequest)
	if err != nil {
		return Answer{}, errors.Join(unseen, err)
	}

	reply := harness.Reply{Context: NoticeText(notice, advice), WakeAddress: session.WakeAddress, Wake: notice.Wake}
	answer := Answer{Text: program.Encode(event, reply)}
	if reply.Wake && program.Traits().WakesByStatus {
		answer.Status = harness.WakeStatus
	}
	// A session that starts, or is prompted, has first to be told which agent it is.
	if (event.Moment == api.SessionStart || event.Moment == api.Prompt) && event.Subagent == "" {
		h.Meanwhile(answer.Text)
		unseen = h.betweenCalls(ctx, caller, event.Moment)
	}
	return answer, unseen
}

// plainCaller describes the caller of a hook that no harness fits.
func (h Hook) plainCaller() api.Caller {
	caller := api.Caller{Via: api.ViaHook, As: h.As, Place: resolve.Here(h.Payload.Get("cwd").Str), Shell: h.Self.Shell(h.Table, false)}
	if id := h.Payload.Get("session_id").Str; id != "" {
		caller.Shell.IDs = append(caller.Shell.IDs, api.SessionID{ID: id})
	}
	return caller
}

// remindPlainly serves any other program that can run a command at a prompt.
func (h Hook) remindPlainly(ctx context.Context) (string, error) {
	notice, err := api.Attend.Call(ctx, h.Service, h.plainCaller(), api.AttendRequest{Moment: api.Prompt})
	return NoticeText(notice, ""), err
}

// NoticeText words a notice, or returns "" for an empty one. Any advice goes
// with the agent's name, and so is given once.
func NoticeText(n api.Notice, advice string) string {
	var sentences []string
	words := wordsFor(n.Tools)
	if n.Name != "" {
		peers := render.Count(n.Peers, "other agent") + " in this project"
		if n.PeerNames != "" {
			peers += " (" + n.PeerNames + ")"
		}
		sentences = append(sentences, fmt.Sprintf("You are %q, with %s; %s.", n.Name, peers, words.peers))
		if advice != "" {
			sentences = append(sentences, advice)
		}
	}
	if n.Warning != "" {
		// It may end in a command, which nothing must seem to continue.
		sentences = append(sentences, n.Warning+map[bool]string{true: "\n"}[n.Mail != nil])
	}
	if n.Mail != nil {
		sentences = append(sentences, mailText(*n.Mail, n.Now, words))
	}
	if len(sentences) == 0 {
		return ""
	}
	return harness.Prefix + strings.Join(sentences, " ")
}

// toolWords name the tools that a session really has.
type toolWords struct {
	peers, inbox string
	// byName is true if its inbox tool reads one identity's mail at a time.
	byName bool
}

func wordsFor(toolSet string) toolWords {
	switch toolSet {
	case "mailbox":
		return toolWords{"send_message writes to them, and resource://agents lists them", "fetch_inbox", true}
	case "team":
		return toolWords{"sendMessage writes to them, and listAgents lists them", "getInbox", false}
	}
	return toolWords{"send_mail writes to them, and list_sessions shows what they are doing", "check_inbox", false}
}

func mailText(w api.Waiting, now api.Time, words toolWords) string {
	var senders, details []string
	if w.FromUser {
		senders = append(senders, "your user")
	}
	for _, name := range w.From {
		senders = append(senders, strconv.Quote(name))
	}
	if w.Unverified {
		senders = append(senders, "an unverified sender")
	}
	if w.Others {
		senders = append(senders, "maybe others")
	}
	if w.Urgent > 0 {
		details = append(details, fmt.Sprintf("%d urgent", w.Urgent))
	}
	if w.High > 0 {
		details = append(details, fmt.Sprintf("%d of high importance", w.High))
	}
	age, them := "sent", "it"
	if w.Count > 1 {
		age, them = "oldest sent", "them"
	}
	details = append(details, fmt.Sprintf("%s %s ago", age, render.Age(now.Sub(w.Oldest))))
	if words.byName && len(w.For) > 0 {
		words.inbox += ` as "` + strings.Join(w.For, `" and as "`) + `"`
	}
	return fmt.Sprintf("%s from %s (%s). Call %s to read %s.",
		render.Count(w.Count, "unread message"), strings.Join(senders, ", "), strings.Join(details, "; "), words.inbox, them)
}
