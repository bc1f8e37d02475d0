package slack

import (
	"fmt"
	"slices"
	"strings"

	slackapi "github.com/slack-go/slack"

	"agentmail/daemon/api"
	"agentmail/daemon/api/render"
)

// single writes one message, given the agents that are online.
func single(m api.Message, online []api.Agent) post {
	var live, files []string
	for _, a := range online {
		inAudience := m.Broadcast && a.Project.Key == m.Project && a.Name != m.From || slices.Contains(named(m), a.Name)
		if inAudience && a.Presence.Here() {
			live = append(live, a.Name)
		}
	}
	for _, file := range m.Attachments {
		files = append(files, file.Name)
	}
	heading := route(m) + when(m.Broadcast && len(live) > 0, " (live: "+few(live)+")")
	head := joined("\n",
		"📬 *"+heading+"*",
		joined(" · ", fmt.Sprintf("`%d` %s", m.ID, moment(m.Time)), marks(m),
			when(m.ReplyTo != 0, fmt.Sprintf("↩ reply to `%d`", m.ReplyTo)),
			when(m.Replaces != 0, fmt.Sprintf("replaces `%d`", m.Replaces)),
			when(len(files) > 0, "📎 "+few(files))),
		when(m.Subject != "", "Subject: "+inert(m.Subject, 300)))
	whole := joined("\n", head, quote(m.Body))

	p := post{text: "📬 " + heading + ": " + inert(render.Preview(m), 300), loud: pressing(m)}
	if len(whole) <= sectionLimit && m.NextOffset == 0 {
		p.blocks = []slackapi.Block{section(whole)}
	} else {
		p.blocks = []slackapi.Block{
			section(head + clip(whole[len(head):], sectionLimit-len(head))),
			footnote(fmt.Sprintf("Cut short: `agent-mail thread %d` has all of it.", m.ID)),
		}
	}
	if expected := m.Broadcast || len(named(m)) > 0 && !slices.Contains(named(m), api.Overseer); expected && len(live) == 0 {
		p.blocks = append(p.blocks, footnote("No recipient is live, so it waits."))
	}
	return p
}

const (
	// A digest stays well under the 13,000 characters that Slack takes in all.
	digestLimit   = 9000
	digestPreview = 160
)

// digestRoom says how many of the messages one digest can hold.
func digestRoom(messages []api.Message) int {
	used := 0
	for i, m := range messages {
		used += len(summary(m, digestPreview)) + 1
		if used > digestLimit {
			return i
		}
	}
	return len(messages)
}

// digest writes many messages, a line to each.
func digest(messages []api.Message) post {
	var senders []string
	count := render.Count(len(messages), "message")
	sections := []string{"📬 *" + count + "*"}
	for _, m := range messages {
		if !slices.Contains(senders, m.From) {
			senders = append(senders, m.From)
		}
		line, last := summary(m, digestPreview), &sections[len(sections)-1]
		if len(*last)+1+len(line) > sectionLimit {
			sections = append(sections, line)
		} else {
			*last += "\n" + line
		}
	}
	p := post{text: "📬 " + count + " from " + few(senders)}
	for _, text := range sections {
		p.blocks = append(p.blocks, section(text))
	}
	return p
}

// standIn takes the place of a post that Slack refused. It has only our own words.
func standIn(messages []api.Message) string {
	var ids []string
	for _, m := range messages {
		ids = append(ids, fmt.Sprint(m.ID))
	}
	return fmt.Sprintf("📬 Slack would not show %s (%s). `agent-mail thread %s` prints it.",
		render.Count(len(ids), "message"), strings.Join(ids, ", "), ids[0])
}
