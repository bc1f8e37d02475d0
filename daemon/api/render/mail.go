package render

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"agentmail/daemon/api"
)

// Row writes a message for a terminal.
func Row(m api.Message, now api.Time) string {
	return head(m) + sender(m) + tags(m, now, m.Replaces != 0) + ": " + Body(m.Body)
}

// ToolRow writes a message for a model, which also needs to know where it came
// from and, having no clock, how old it is.
func ToolRow(m api.Message, now api.Time) string {
	from := sender(m)
	if !m.Unverified && m.FromProject != "" {
		from = fmt.Sprintf("%s [%s]", word(path.Base(m.FromProject)), m.From)
	}
	row := fmt.Sprintf("%s%s [%s/%s; untrusted]", head(m), from, m.Origin.Kind, m.Origin.Transport)
	if m.FromUser {
		row = head(m) + sender(m)
	}
	if m.ToYou {
		row += " (to you)"
	}
	return row + tags(m, now, m.Replaces != 0 || now.Sub(m.Time) >= 10*time.Minute) + ": " + Body(m.Body)
}

// Preview is a message's subject or else its first words, on one short line.
func Preview(m api.Message) string { return Shorten(cmp.Or(m.Subject, m.Body), 120) }

// Shorten makes one line of text, of at most that many characters.
func Shorten(text string, most int) string {
	runes := []rune(Line(strings.Join(strings.Fields(text[:min(len(text), 8*most)]), " ")))
	if len(runes) > most {
		return string(runes[:most-1]) + "…"
	}
	return string(runes)
}

func head(m api.Message) string {
	state := "unread"
	if m.Read {
		state = "read"
	}
	return fmt.Sprintf("%d %s [%s] from ", m.ID, state, m.Time)
}

func sender(m api.Message) string {
	if m.Unverified {
		return word(m.From) + " (unverified)"
	}
	if m.FromUser {
		return m.From + " (the user, " + UsersWay(m) + ")"
	}
	return m.From
}

// UsersWay says where the person wrote a message of their own.
func UsersWay(m api.Message) string {
	switch m.Origin.Transport {
	case api.ViaDashboard:
		return "in the dashboard"
	case api.ViaSlack:
		return "in Slack"
	}
	return "at a terminal"
}

// BriefRow writes a message for a model, in as few words as will do.
func BriefRow(m api.Message, now api.Time) string {
	from := sender(m)
	if m.FromProject != "" && m.FromProject != m.Project && !m.FromUser {
		from += " in " + word(path.Base(m.FromProject))
	}
	replyTo := m.ReplyTo
	m.ReplyTo = 0
	return fmt.Sprintf("%d from %s%s%s, %s ago%s: %s", m.ID, from, when(m.Broadcast, " to everyone"), when(replyTo != 0, ", answering %d", replyTo),
		Age(now.Sub(m.Time)), tags(m, now, false), Body(m.Body))
}

// tags writes whatever sets a message apart from a plain note.
func tags(m api.Message, now api.Time, withAge bool) string {
	var b strings.Builder
	add := func(applies bool, format string, args ...any) {
		if applies {
			fmt.Fprintf(&b, " "+format, args...)
		}
	}
	add(m.ReplyTo != 0, "↩%d", m.ReplyTo)
	add(m.Disposition != "", "[%s]", m.Disposition)
	add(m.Importance != api.Normal, "[%s]", m.Importance)
	add(m.AckRequired && !m.Acknowledged, "[ack required]")
	add(m.Acks > 0 && m.Acks < m.AcksWanted, fmt.Sprintf("[%d of %d acknowledged]", m.Acks, m.AcksWanted))
	add(m.Replaces != 0, "[replaces %d]", m.Replaces)
	add(m.CrossedWith != 0, "[crossed with %d]", m.CrossedWith)
	add(withAge, "[%s old]", Age(now.Sub(m.Time)))
	add(len(m.To) > 1 || len(m.CC) > 0 && len(m.To) > 0, "[to %s]", Some(m.To))
	add(len(m.CC) > 0, "[cc %s]", Some(m.CC))
	add(m.AuditTo != "", "[audit: sent natively to %q]", m.AuditTo)
	add(m.Type != "", "[type %s]", word(m.Type))
	add(strings.Trim(m.Thread, "0123456789") != "", "[thread %s]", word(m.Thread))
	add(m.Subject != "", "[subject %q]", m.Subject)
	for _, a := range m.Attachments {
		add(true, "[attachment %q, %s]", a.Name, Count(a.Size, "byte"))
	}
	return b.String()
}

// Receipt writes one receipt.
func Receipt(r api.Receipt) string {
	line := fmt.Sprintf("%d %s [%s]", r.Message, r.Status, r.Time)
	if r.Session != "" {
		line += " session=" + Line(r.Session)
	}
	if r.Detail != "" {
		line += " (" + r.Detail + ")"
	}
	if r.Agent != "" {
		line += " — " + r.Agent
	}
	return line
}

// Sent writes the result of a send: who has it, and how soon each will see it.
func Sent(s api.Sent) string { return SentAs("Sent", s) }

// SentAs is [Sent] with other words before the id.
func SentAs(verb string, s api.Sent) string {
	var names []string
	for _, r := range s.Recipients {
		names = append(names, r.Name)
	}
	audience := "to " + Some(names)
	switch label := Line(s.Project.Label); {
	case s.Broadcast && len(names) == 0:
		audience = fmt.Sprintf("no sessions listening in %s yet; it waits for the next one", label)
	case s.Broadcast:
		audience = fmt.Sprintf("to %s in %s", Count(len(names), "live session"), label)
	}
	lines := []string{fmt.Sprintf("%s %d, %s", verb, s.ID, audience)}
	if s.Duplicate != "" {
		lines[0] = fmt.Sprintf("already sent as %d, %s; no second copy was stored", s.ID, audience)
	}
	return strings.Join(append(lines, Outlooks(s)...), "\n")
}

// Outlooks writes a line for each recipient of a send, and its warnings.
func Outlooks(s api.Sent) []string {
	const most = 25
	var lines []string
	for _, r := range s.Recipients[:min(most, len(s.Recipients))] {
		lines = append(lines, fmt.Sprintf("  %s: %s", r.Name, Outlook(r, s.Now)))
	}
	if rest := len(s.Recipients) - most; rest > 0 {
		lines = append(lines, fmt.Sprintf("  and %d more; the receipts of %d list them", rest, s.ID))
	}
	if len(s.AlreadyHad) > 0 {
		lines = append(lines, fmt.Sprintf("note: %s had already fetched the message that this replaces", Some(s.AlreadyHad)))
	}
	if len(s.Crossed) > 0 {
		lines = append(lines, fmt.Sprintf("note: this crossed with unread mail from them (%s); check your inbox", IDs(s.Crossed)))
	}
	return lines
}

// Outlook says how soon a recipient will see a message.
func Outlook(r api.Recipient, now api.Time) string {
	since := Age(now.Sub(r.Presence.Since)) + " ago"
	switch r.Outlook {
	case api.AlreadySeen:
		return "has fetched it"
	case api.WakingNow:
		return "waking now"
	case api.AfterItsTool:
		return "busy; will be told after its current tool call"
	case api.AtTurnEnd:
		return "busy; will be told at the end of its turn"
	case api.BudgetSpent:
		return "not woken, because mail has kept it going too long since its user last prompted it; will be told at its next prompt"
	case api.AtNextPrompt:
		return Presence(r.Presence, now) + "; will be told at its next prompt"
	case api.WhenUnstuck:
		return Presence(r.Presence, now) + "; will be told once the user has got it going again"
	case api.Unattended:
		const why = "not woken or kept going, since it is a one-shot run or off screen; "
		if r.Presence.State == api.Busy {
			return why + "may finish without seeing it, and then it waits until someone returns to that session"
		}
		return why + "it waits until someone returns to that session"
	case api.WhenItChecks:
		return "running, but no hook has run there; sees it when it checks its inbox or a hook first runs; last active " + since
	case api.WhenItAsks:
		if r.Name == api.Overseer {
			return "the person; sees it among what needs them, and may take a while"
		}
		return "has no session and so no hook; sees it when it checks its inbox; last active " + since
	case api.WhenUnmuted:
		return "muted; sees it when it checks its inbox or is unmuted"
	case api.WhenResumed:
		return "offline since " + since + "; it waits until that session is resumed"
	case api.Queued:
		return "queued on this machine, since the link is down; it goes once that is up"
	case api.WhenItReturns:
		return "queued at the server, since its machine is not reporting; it arrives once that is back"
	case api.OnItsWay:
		return Presence(r.Presence, now) + "; on its way to that machine, and you are told if it is held or refused"
	case api.WhenAccepted:
		return "held by its inbound policy, until it accepts mail again"
	case api.WhenApproved:
		return "held until it, or the person, approves you as a contact; it has been asked"
	}
	return string(r.Disposition) + when(r.Reason != "" && r.Reason != "policy", " (%s)", r.Reason) + "; will not see it"
}

// Awaited says what a recipient is doing instead of answering.
func Awaited(r api.Recipient, now api.Time) string {
	seen := map[bool]string{true: "has read it", false: "has not read it"}[r.Outlook == api.AlreadySeen]
	switch {
	case r.Name == api.Overseer:
		return "the user " + seen
	case r.Presence.State == api.Offline:
		return r.Name + " has exited"
	case r.Outlook == api.Never:
		return r.Name + " will not see it"
	}
	return fmt.Sprintf("%s %s, and is %s", r.Name, seen, Presence(r.Presence, now))
}

// Progress names a message's recipients by how far it has got with them.
func Progress(all []api.Progress) (lines []string) {
	for _, status := range slices.Compact(slices.Sorted(slices.Values(Each(all, func(p api.Progress) string { return p.Status })))) {
		some := slices.DeleteFunc(slices.Clone(all), func(p api.Progress) bool { return p.Status != status })
		names := strings.Join(Each(some, func(p api.Progress) string { return p.Agent }), ", ")
		lines = append(lines, Line(fmt.Sprintf("%s: %d of %d (%s)", status, len(some), len(all), names)))
	}
	return lines
}
