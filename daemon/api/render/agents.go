package render

import (
	"cmp"
	"fmt"
	"strings"

	"agentmail/daemon/api"
)

// Presence writes a presence tag: busy, active, idle 12m, offline 3h.
func Presence(p api.Presence, now api.Time) string {
	tag := string(p.State)
	switch age := Age(now.Sub(p.Since)); p.State {
	case api.Idle, api.Offline:
		tag += " " + age
	case api.Approval:
		tag = "waiting for approval " + age
	case api.Failed:
		tag = "stopped by an error " + age + " ago"
	case api.Limited:
		tag = "stopped by a usage limit " + age + " ago"
	case api.Stale:
		tag = "idle " + age + " — stale?"
	}
	if p.Unverifiable {
		tag += ", unverifiable"
	}
	return tag
}

// Names writes an agent's display name and full name.
func Names(a api.Agent) string { return Line(fmt.Sprintf("%s (%s)", a.DisplayName, a.FullName)) }

// SessionOf returns the agent's session, filled in as far as can be if it has none.
func SessionOf(a api.Agent) api.SessionInfo {
	s := api.SessionInfo{Started: a.Created}
	if a.Session != nil {
		s = *a.Session
	}
	s.ID, s.Checkout = cmp.Or(s.ID, a.UID), cmp.Or(s.Checkout, a.Project.Key)
	return s
}

// Client names the program that an agent runs in.
func Client(a api.Agent) string {
	return Line(cmp.Or(SessionOf(a).Client, SessionOf(a).Harness, "cli"))
}

// Program names what an agent runs in: its harness if we know that one, or else its [Client].
func Program(a api.Agent) string { return Line(cmp.Or(SessionOf(a).Harness, Client(a))) }

func capabilityTags(a api.Agent) string { return "{" + strings.Join(Capabilities(a), ",") + "}" }

// Capabilities lists the ways in which an agent can be reached, and what it can hold.
func Capabilities(a api.Agent) []string {
	s, tags := SessionOf(a), []string{"poll"}
	switch s.Channel {
	case api.ChannelAuthorized, api.ChannelUnknown:
		tags[0] = "channel"
	case api.ChannelUnauthorized, api.ChannelNotLoaded:
		tags[0] = "channel:" + string(s.Channel)
	}
	if s.NativePeer {
		tags = append(tags, "native-peer")
	}
	tags = append(tags, "claims", "work", "receipts")
	if s.Delivery == api.Push {
		tags = append(tags, "wake")
	}
	return tags
}

func state(a api.Agent, now api.Time) string {
	text := fmt.Sprintf("[%s] [inbound:%s]", Presence(a.Presence, now), a.Inbound)
	if a.Muted {
		text += " [muted]"
	}
	return text
}

// Session writes an agent for a model.
func Session(a api.Agent, now api.Time) string {
	s := SessionOf(a)
	line := fmt.Sprintf("%s (%s; %s) <%s> %s — %s %s", a.DisplayName, a.FullName, s.ID, Client(a), capabilityTags(a), s.Checkout, state(a, now))
	if len(a.Work) > 0 {
		line += " [work:" + strings.Join(a.Work, ",") + "]"
	}
	if a.Role != "" {
		line += " [role " + word(a.Role) + "]"
	}
	if len(a.Subagents) > 0 {
		line += " [subagents " + strings.Join(a.Subagents, ", ") + "]"
	}
	for _, fact := range Doing(a) {
		line += " [" + fact + "]"
	}
	if a.You {
		line += " (you)"
	}
	return Line(line)
}

// Listener writes an agent with its process, for a person.
func Listener(a api.Agent, now api.Time) string {
	s := SessionOf(a)
	return Line(fmt.Sprintf("%s %s — %s (pid %d, since %s) %s", Names(a), capabilityTags(a), s.Checkout, s.PID, s.Started, state(a, now)))
}

// Located writes an agent with its directory and process.
func Located(a api.Agent) string {
	s := SessionOf(a)
	return Line(fmt.Sprintf("%s — %s (pid %d)", Names(a), s.Checkout, s.PID))
}

// Lines writes one line for each item, or else the text for none.
func Lines[T any](items []T, none string, line func(T) string) string {
	if len(items) == 0 {
		return none
	}
	lines := make([]string, len(items))
	for i, item := range items {
		lines[i] = line(item)
	}
	return strings.Join(lines, "\n")
}

// Doing writes where an agent works, what it holds and why, and what it last changed.
func Doing(a api.Agent) (facts []string) {
	if a.Branch != "" {
		facts = append(facts, "on "+Shorten(a.Branch, 60))
	}
	if len(a.Holds) > 0 {
		held := Each(a.Holds, func(h api.Holding) string {
			return Shorten(h.Subject, 80) + when(h.Why != "", " (%q)", Shorten(h.Why, 80))
		})
		facts = append(facts, "holds "+strings.Join(held, ", ")+when(a.HoldsMore > 0, " and %d more", a.HoldsMore))
	}
	if len(a.Changed) > 0 {
		facts = append(facts, "last changed "+strings.Join(Each(a.Changed, func(f api.FileName) string { return Shorten(string(f), 80) }), ", "))
	}
	return facts
}

// BriefSession writes an agent for a model that works in some checkout, in as few words as will do.
func BriefSession(a api.Agent, here api.Place, now api.Time) string {
	name, s := a.DisplayName, SessionOf(a)
	facts := []string{Program(a), Presence(a.Presence, now)}
	add := func(applies bool, fact string) {
		if applies {
			facts = append(facts, fact)
		}
	}
	if a.Project.Key != here.Project && a.Machine == "" {
		name = a.FullName
	}
	add(s.Checkout != here.Checkout && a.Machine == "", "in "+s.Checkout)
	add(a.Muted, "muted")
	add(a.Inbound != api.Accept, "inbound "+string(a.Inbound))
	add(a.Role != "", "role "+word(a.Role))
	add(len(a.Subagents) > 0, Count(len(a.Subagents), "subagent"))
	return Line(name + when(a.You, " (you)") + ": " + strings.Join(append([]string{strings.Join(facts, ", ")}, Doing(a)...), "; "))
}
