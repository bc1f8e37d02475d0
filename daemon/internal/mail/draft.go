package mail

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"agentmail/daemon/api"
	"agentmail/daemon/internal/roster"
)

// A draft is a send request with every name in it resolved.
type draft struct {
	api.SendRequest
	senderID  int64
	senderKey string
	via       api.Via
	stranger  bool
	fromUser  bool
	// home is the sender's project, and project the one that the message goes to.
	home, project roster.Project
	// audience is empty for a broadcast and for an audit record.
	audience []addressee
	// parent is the message that this one answers, and old the one it replaces.
	parent, old *message
	expires     api.Time

	// These are set for a message that is imported, or from another machine.
	machine     string
	uid         string
	at          api.Time
	unaddressed bool
	private     bool
}

type addressee struct {
	*roster.Agent
	role string
}

func (d *draft) broadcast() bool {
	if d.uid != "" {
		return d.unaddressed && d.AuditTo == ""
	}
	return len(d.audience) == 0 && d.AuditTo == ""
}

func validate(req *api.SendRequest) error {
	req.Importance = api.Importance(strings.ToLower(string(cmp.Or(req.Importance, api.Normal))))
	req.Thread = strings.TrimSpace(req.Thread)
	switch recipients := len(req.To) + len(req.CC) + len(req.BCC); {
	case strings.TrimSpace(req.Body+req.Subject) == "" && len(req.Attachments) == 0:
		return api.Errorf(api.InvalidArgument, "the message is empty; give it some text")
	case len(req.Body) > api.MaxBody:
		return api.Errorf(api.LimitExceeded, "the body is %d bytes and the limit is 256 KiB; shorten it, or attach it as a file", len(req.Body))
	case recipients > api.MaxRecipients:
		return api.Errorf(api.LimitExceeded, "there are %d recipients and the limit is %d; send a broadcast instead", recipients, api.MaxRecipients)
	case len(req.Attachments) > api.MaxAttachments:
		return api.Errorf(api.LimitExceeded, "there are %d attachments and the limit is %d; split the message", len(req.Attachments), api.MaxAttachments)
	case req.Importance.Rank() < 0:
		return api.Errorf(api.InvalidArgument, "%.40q is not an importance; use low, normal, high or urgent", req.Importance)
	case req.TTL != nil && *req.TTL < 0:
		return api.Errorf(api.InvalidArgument, "the time to live cannot be negative")
	case len(encodeMeta(req.Meta)) > api.MaxMeta:
		return api.Errorf(api.LimitExceeded, "meta is over the limit of 8 KiB; put the data in the message")
	case roster.Fold(req.From) == roster.Fold(api.Overseer):
		return api.Errorf(api.Forbidden, "%s is reserved for the person; choose another label", api.Overseer)
	}
	names := map[string]bool{}
	for _, file := range req.Attachments {
		switch {
		case len(file.Data) > api.MaxAttachment:
			return api.Errorf(api.LimitExceeded, "the attachment %q is over the limit of 10 MiB; send its path instead", file.Name)
		case strings.Trim(file.Name, ".") == "" || strings.ContainsAny(file.Name, `/\`) || names[file.Name]:
			return api.Errorf(api.InvalidArgument, "%q cannot name an attachment; each needs its own plain file name", file.Name)
		}
		names[file.Name] = true
		if err := api.CheckLine("an attachment's name", file.Name, api.MaxLabel); err != nil {
			return err
		}
	}
	return cmp.Or(
		api.CheckLine("the subject", req.Subject, api.MaxSubject),
		api.CheckLine("the sender's label", req.From, api.MaxLabel),
		api.CheckLine("the thread's name", req.Thread, api.MaxLabel),
		api.CheckLine("the native recipient", req.AuditTo, api.MaxLabel),
		api.CheckLine("the type", req.Type, api.MaxLabel),
		api.CheckLine("the attempt key", req.AttemptKey, api.MaxLabel),
		api.CheckLine("the idempotency key", req.IdempotencyKey, api.MaxLabel))
}

func encodeMeta(meta map[string]string) string {
	if len(meta) == 0 {
		return ""
	}
	encoded, _ := json.Marshal(meta) // strings always encode
	return string(encoded)
}

func newDraft(c *roster.Call, actor *roster.Actor, req api.SendRequest) *draft {
	d := &draft{SendRequest: req, senderKey: senderKey(actor), via: c.Caller.Via, home: c.ProjectAt(c.Caller.Place)}
	switch {
	case c.Caller.Stranger:
		d.senderKey, d.stranger = strangerPrefix+cmp.Or(req.From, api.Anonymous), true
	case req.From != "":
		d.senderKey = labelPrefix + req.From
	case actor.Agent != nil:
		d.senderID, d.home = actor.Agent.ID, actor.Agent.Project
	case actor.Person:
		d.senderID, d.fromUser = roster.OverseerID, c.IsPersonHere()
	}
	return d
}

// address works out who the draft goes to.
func (d *draft) address(c *roster.Call, actor *roster.Actor) (err error) {
	if d.project, err = c.Near(d.Project); err != nil {
		return err
	}
	if d.AuditTo != "" {
		return nil
	}
	if d.ToThread {
		if err := d.joinThread(c, actor); err != nil {
			return err
		}
	}
	if d.ReplyTo != 0 {
		if d.parent, err = mustView(c, actor, d.ReplyTo); err != nil {
			return err
		}
		if d.parent.senderID == roster.PostmasterID && len(d.To) == 0 && !d.ToThread {
			return api.Errorf(api.InvalidArgument,
				"message %d is an automatic notice, and nobody reads replies to it; write to the agent that it names", d.ReplyTo)
		}
		if d.Subject == "" && d.parent.Subject != "" {
			d.Subject = "Re: " + strings.TrimPrefix(d.parent.Subject, "Re: ")
		}
	}
	if d.Replaces != 0 {
		if d.old, err = mustView(c, actor, d.Replaces); err != nil {
			return err
		}
		if d.old.senderKey != d.senderKey {
			return api.Errorf(api.Forbidden, "message %d is not yours to replace; reply to it instead", d.Replaces)
		}
		d.ReplyTo = cmp.Or(d.ReplyTo, d.old.ReplyTo) // someone may be waiting for that answer
	}

	if slices.ContainsFunc(d.To, func(name string) bool { return roster.Fold(name) == api.Broadcast }) {
		if len(d.To)+len(d.CC)+len(d.BCC) > 1 {
			return api.Errorf(api.InvalidArgument, "a broadcast cannot have other recipients; send two messages")
		}
		return nil
	}
	if len(d.To) == 0 && len(d.audience) == 0 {
		d.inheritAudience(c)
	}
	for i, names := range [][]string{d.To, d.CC, d.BCC} {
		for _, name := range names {
			a, err := c.Find(d.project, name)
			if err != nil {
				return err
			}
			d.add(c, a, []string{roleTo, roleCC, roleBCC}[i])
		}
	}
	// A blind copy must not show in where the message went.
	if !d.broadcast() && d.audience[0].ID != roster.OverseerID && d.audience[0].role != roleBCC {
		// A mirror is kept under one clone of its repository, and belongs to them all.
		if to := d.audience[0]; !to.IsMirror() || to.Project.Repository != d.project.Repository {
			d.project = to.Project
		}
	}
	return d.checkReach(c)
}

// inheritAudience addresses a reply or a replacement that names nobody.
func (d *draft) inheritAudience(c *roster.Call) {
	earlier := cmp.Or(d.old, d.parent)
	if earlier == nil {
		return
	}
	d.project = c.ProjectByID(earlier.projectID)
	if earlier.senderKey == d.senderKey {
		// A follow-up to one's own message goes where that went.
		for _, sent := range deliveriesOf(c, earlier.ID) {
			if sent.role == roleSubscriber {
				sent.role = roleTo // it asked for the event, and for nothing that follows it
			}
			if sent.role != roleAll && (d.old != nil || sent.role != roleBCC) {
				d.add(c, c.Agent(sent.agent), sent.role)
			}
		}
		if d.broadcast() && !earlier.Broadcast {
			d.add(c, c.Agent(roster.OverseerID), roleTo) // never widen blind copies into a broadcast
		}
		return
	}
	// A label has no inbox, so the answer goes to the person who ran the script.
	// The person has no project, and looks for it in the one they wrote from.
	d.add(c, c.Agent(cmp.Or(earlier.senderID, roster.OverseerID)), roleTo)
	if earlier.FromProject != "" {
		d.project = c.ProjectAt(api.Place{Project: earlier.FromProject})
	}
}

func (d *draft) add(c *roster.Call, a *roster.Agent, role string) {
	a = c.Heir(a)
	if !slices.ContainsFunc(d.audience, func(has addressee) bool { return has.ID == a.ID }) {
		d.audience = append(d.audience, addressee{a, role})
	}
}
