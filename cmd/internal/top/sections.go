package top

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"agentmail/daemon/api"
	"agentmail/daemon/api/render"
)

// A section is a heading with a table below it.
type section struct {
	title string
	// note follows the title, and stands alone if there are no rows.
	note    line
	columns []column
	rows    [][]line
	// total counts the rows that there could be.
	total int
	// share is how many rows it takes in its turn, when there is not room for all.
	share int
}

// sectionsOf lists the sections, most important first.
func sectionsOf(o api.Overview) []section {
	return []section{needs(o), agents(o), claims(o), traffic(o), mail(o)}
}

// noteIfEmpty gives a section something to say for itself.
func (s section) noteIfEmpty(note line) section {
	if len(s.rows) == 0 {
		s.note = note
	}
	return s
}

// label names a row's project, unless there is only one.
func label(o api.Overview, p api.Project) line {
	if o.Totals.Projects < 2 {
		return nil
	}
	return cyan.of(p.Label)
}

func age(o api.Overview, since api.Time) line { return dim.of(render.Age(o.Now.Sub(since))) }

func needs(o api.Overview) section {
	s := section{title: "Needs you", total: o.Totals.Needs, share: 3, columns: []column{
		{expendable: 1}, {right: true, expendable: 2}, {least: 12, expendable: 3}, {least: 56},
	}}
	for _, n := range o.Needs {
		s.rows = append(s.rows, []line{needKind(n.Kind), age(o, n.Since), label(o, n.Project), join(": ", plain.of(n.Text), dim.of(n.Preview))})
	}
	return s.noteIfEmpty(green.of("nothing"))
}

func needKind(kind api.NeedKind) line {
	switch kind {
	case api.NeedLost, api.NeedApproval, api.NeedFailed, api.NeedStopped, api.NeedConflict, api.NeedMerge:
		return red.of(string(kind))
	case api.NeedAnswer:
		return yellow.of("for you")
	case api.NeedAck:
		return yellow.of("no ack")
	}
	return yellow.of(string(kind))
}

func agents(o api.Overview) section {
	s := section{title: "Agents", total: len(o.Agents), share: 4, columns: []column{
		{least: 12, expendable: 2}, {least: 18}, {least: 8, expendable: 4}, {least: 9}, {expendable: 3}, {least: 16}, {least: 16, expendable: 1},
	}}
	for _, a := range o.Agents {
		session := render.SessionOf(a)
		s.rows = append(s.rows, []line{
			label(o, a.Project), bold.of(a.DisplayName), dim.of(render.Program(a)), presence(a.Presence, o.Now),
			dim.of(string(cmp.Or(session.Delivery, api.Pull))), attention(a, o.Unread[a.UID]),
			join(" · ", plain.of(a.Task), dim.of(strings.Join(a.Work, ", "))),
		})
	}
	return s.noteIfEmpty(dim.of("none running; after 'agent-mail install', sessions appear here"))
}

func presence(p api.Presence, now api.Time) line {
	look := dim
	switch p.State {
	case api.Busy:
		look = green
	case api.Active:
		look = plain
	}
	return look.of(render.Presence(p, now))
}

// attention says what waits for an agent, and what keeps mail from it.
func attention(a api.Agent, unread int) line {
	var tags []line
	for _, tag := range []struct {
		applies bool
		text    line
	}{
		{render.SessionOf(a).Stopped, red.of("stopped")},
		{a.Muted, yellow.of("muted")},
		{a.Inbound == api.Hold, yellow.of("holding")},
		{a.Inbound == api.Refuse, yellow.of("refusing")},
		{unread > 0, yellow.of(strconv.Itoa(unread) + " unread")},
	} {
		if tag.applies {
			tags = append(tags, tag.text)
		}
	}
	return join(", ", tags...)
}

func claims(o api.Overview) section {
	s := section{title: "Claims", total: len(o.Claims), share: 1, columns: []column{
		{right: true, expendable: 2}, {least: 12, expendable: 4}, {least: 18}, {least: 16}, {expendable: 1}, {least: 18}, {least: 12, expendable: 3},
	}}
	for _, k := range troubledFirst(o) {
		left := "no expiry"
		if k.Expires != 0 {
			left = render.TimeLeft(k.Expires, o.Now)
		}
		var shared, condition line
		if k.Shared {
			shared = dim.of("shared")
		}
		if isTroubled(k) {
			condition = yellow.of(string(k.Condition))
		}
		s.rows = append(s.rows, []line{
			dim.of(strconv.FormatInt(k.ID, 10)), label(o, k.Project), plain.of(render.Subject(k)), plain.of(k.Owner.Name), dim.of(left),
			join(", ", condition, shared, dim.of(k.State)), dim.of(cmp.Or(k.Activity, k.Reason, k.Label)),
		})
	}
	return s.noteIfEmpty(dim.of("none"))
}

func isTroubled(k api.Claim) bool { return k.Condition != "" && k.Condition != api.ConditionHealthy }

// troubledFirst orders claims for a screen that may show only the first few: those
// in someone's way, then those with a condition, then the rest.
func troubledFirst(o api.Overview) []api.Claim {
	rank := func(k api.Claim) int {
		switch {
		case slices.ContainsFunc(o.Needs, func(n api.Need) bool { return n.Claim == k.ID }):
			return 0
		case isTroubled(k):
			return 1
		}
		return 2
	}
	return slices.SortedStableFunc(slices.Values(o.Claims), func(a, b api.Claim) int { return rank(a) - rank(b) })
}

func traffic(o api.Overview) section {
	const mostRoutes, longestBar = 5, 16
	s := section{title: "Traffic", note: sparkline(o.Volume), total: len(o.Routes), share: 1, columns: []column{
		{right: true}, {least: 20}, {expendable: 1},
	}}
	for _, r := range o.Routes[:min(len(o.Routes), mostRoutes)] {
		to := r.To
		if r.Broadcast {
			to = "all in " + to
		}
		s.rows = append(s.rows, []line{
			plain.of(strconv.Itoa(r.Count)), route(r.From, r.Unverified, to), cyan.of(strings.Repeat("━", scale(r.Count, o.Routes[0].Count, longestBar))),
		})
	}
	return s
}

// scale maps 0…most to 0…steps, rounding up so that a little never looks like none.
func scale(n, most, steps int) int { return (n*steps + most - 1) / max(1, most) }

func sparkline(volume []api.Hour) line {
	most, sum := 0, 0
	for _, h := range volume {
		most, sum = max(most, h.Count), sum+h.Count
	}
	if sum == 0 {
		return dim.of(fmt.Sprintf("none in %dh", len(volume)))
	}
	var bars line
	for _, h := range volume {
		if levels := []rune("▁▂▃▄▅▆▇█"); h.Count > 0 {
			bars = append(bars, cyan.of(string(levels[scale(h.Count, most, len(levels))-1]))...)
		} else {
			bars = append(bars, dim.of("·")...)
		}
	}
	return join(" ", bars, dim.of(fmt.Sprintf("%d in %dh", sum, len(volume))))
}

// route puts the warning before a label, where no cut can lose it.
func route(from string, unverified bool, to string) line {
	var warning line
	if unverified {
		warning = yellow.of("(unverified)")
	}
	return join(" → ", join(" ", warning, plain.of(from)), plain.of(to))
}

func mail(o api.Overview) section {
	s := section{title: "Newest mail", total: o.Totals.Messages, share: 1, columns: []column{
		{right: true, expendable: 2}, {right: true, expendable: 1}, {least: 24}, {least: 16},
	}}
	for _, m := range o.Log {
		to := cmp.Or(m.AuditTo, strings.Join(slices.Concat(m.To, m.CC), ", "), "(bcc)")
		if m.Broadcast {
			to = "all"
		}
		var importance line
		if m.Importance.Rank() > api.Normal.Rank() {
			importance = red.of(string(m.Importance))
		}
		s.rows = append(s.rows, []line{
			dim.of(strconv.FormatInt(m.ID, 10)), age(o, m.Time), route(m.From, m.Unverified, render.Shorten(to, 32)),
			join(" ", importance, join(": ", plain.of(m.Subject), dim.of(render.Shorten(m.Body, 160)))),
		})
	}
	return s.noteIfEmpty(dim.of("none yet"))
}
