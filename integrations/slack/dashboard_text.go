package slack

import (
	"fmt"

	slackapi "github.com/slack-go/slack"

	"agentmail/daemon/api"
	"agentmail/daemon/api/render"
)

const (
	mostNeeds  = 10
	mostLatest = 8
)

// overviewSections writes the dashboard. Times are instants and never ages, so
// that the text stays the same while nothing happens. The sections' rooms add
// up to less than Slack takes in one message.
func overviewSections(o api.Overview) []string {
	t := o.Totals
	sections := []string{joined(" · ", headline(t), render.Count(t.Projects, "project"), render.Count(t.Messages, "message"),
		render.Count(t.Threads, "thread"), render.Count(t.Claims, "claim"), render.Count(t.Work, "lease"))}
	for _, text := range []string{
		listing("Needs you", o.Needs, t.Needs, mostNeeds, 2400, needLine),
		listing("Agents", o.Agents, len(o.Agents), 30, 2900, func(a api.Agent) string { return agentLine(a, o.Unread[a.UID]) }),
		listing("Claims and leases", o.Claims, len(o.Claims), 8, 1800, claimLine),
		listing("Who writes to whom", o.Routes, len(o.Routes), 10, 900, routeLine),
		listing("Latest mail", o.Log, 0, mostLatest, 2400, func(m api.Message) string { return summary(m, 100) }),
	} {
		if text != "" {
			sections = append(sections, text)
		}
	}
	return sections
}

func dashboardPost(o api.Overview, sections []string) post {
	p := post{text: "agent-mail: " + headline(o.Totals)}
	p.blocks = append(p.blocks, slackapi.NewHeaderBlock(&slackapi.TextBlockObject{Type: slackapi.PlainTextType, Text: "agent-mail"}))
	for _, text := range sections {
		p.blocks = append(p.blocks, section(text))
	}
	p.blocks = append(p.blocks, footnote("As of "+moment(o.Now)))
	return p
}

func headline(t api.Totals) string {
	return joined(" · ", when(t.Needs > 0, fmt.Sprintf("%d waiting for you", t.Needs)),
		render.Count(t.Agents, "agent")+when(t.Busy > 0, fmt.Sprintf(" (%d busy)", t.Busy)))
}

// listing writes as many items as fit in room bytes, and how many of total do not.
func listing[T any](title string, items []T, total, most, room int, line func(T) string) string {
	const forTheRest = 32
	text, listed := "*"+title+"*", 0
	for _, item := range items[:min(most, len(items))] {
		next := "\n" + line(item)
		if len(text)+len(next) > room-forTheRest {
			break
		}
		text, listed = text+next, listed+1
	}
	if total > listed {
		return text + fmt.Sprintf("\n_and %d more_", total-listed)
	}
	return when(listed > 0, text)
}

func needLine(n api.Need) string {
	return "⚠️ " + joined(" · ", inert(n.Project.Label, nameLength), inert(n.Text, 240), when(n.Preview != "", "“"+inert(n.Preview, 100)+"”"), moment(n.Since))
}

func agentLine(a api.Agent, unread int) string {
	light, state := "🟢", string(a.Presence.State)
	if a.Presence.State != api.Busy && a.Presence.State != api.Active {
		light, state = "⚪", state+" since "+moment(a.Presence.Since)
	}
	return light + " " + joined(" · ", inert(a.Project.Label, nameLength)+" *"+inert(a.DisplayName, nameLength)+"*", state,
		when(a.Muted, "muted"), when(a.Inbound != api.Accept, "inbound: "+string(a.Inbound)),
		when(unread > 0, fmt.Sprintf("%d unread", unread)), inert(a.Task, 80))
}

func claimLine(k api.Claim) string {
	return "• " + joined(" · ", inert(k.Project.Label, nameLength)+" *"+inert(k.Owner.Name, nameLength)+"*: "+inert(render.Subject(k), 100),
		when(k.Shared, "shared"), inert(k.State, 30), when(k.Condition != api.ConditionHealthy, string(k.Condition)),
		when(k.Expires != 0, "until "+moment(k.Expires)))
}

func routeLine(r api.Route) string {
	return fmt.Sprintf("• %s%s → %s%s: %d", inert(r.From, nameLength), when(r.Unverified, " (unverified)"), inert(r.To, nameLength),
		when(r.Broadcast, " all"), r.Count)
}
