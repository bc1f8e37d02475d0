// Package top shows an [api.Overview] in a terminal, once or live. It imports
// only daemon/api.
package top

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"agentmail/daemon/api"
	"agentmail/daemon/api/render"
)

// A view is what is known at one moment.
type view struct {
	// Overview is the last that could be read, or zero if none has been.
	api.Overview
	// title says what it is an overview of.
	title string
	// failure is why it could not be read again.
	failure error
	// noDaemon is true if it was read from the store directly.
	noDaemon bool
}

// Snapshot writes an overview as plain text, with no limit on its width.
func Snapshot(title string, o api.Overview) string {
	const newest = 10
	o.Log = o.Log[:min(len(o.Log), newest)]
	text := []string{headline(title, o, math.MaxInt).paint(false)}
	for _, s := range sectionsOf(o) {
		lines, _ := s.draw(len(s.rows), math.MaxInt)
		text = append(text, "")
		for _, l := range lines {
			text = append(text, l.paint(false))
		}
	}
	return strings.Join(text, "\n")
}

// frame fills a screen exactly.
func (v view) frame(width, height int) []line {
	lines := v.alarm(width, min(4, height/3))
	var omitted []string
	if v.Now != 0 {
		lines = append(lines, headline(v.title, v.Overview, width))
		var body []line
		body, omitted = arrange(sectionsOf(v.Overview), width, height-len(lines)-1)
		lines = append(lines, body...)
	}
	screen := make([]line, height)
	copy(screen, lines)
	if len(lines) < height {
		screen[height-1] = v.footer(omitted, width)
	}
	for i, l := range screen {
		screen[i] = l.clip(width)
	}
	return screen
}

// alarm says that what follows is out of date, and then why in at most that many lines.
func (v view) alarm(width, most int) []line {
	if v.failure == nil {
		return nil
	}
	text := "Not live; trying again."
	if v.Now != 0 {
		text += " This is as of " + clock(v.Now) + "."
	}
	return append([]line{red.of(text)}, red.wrap(v.failure.Error(), width, most)...)
}

func clock(t api.Time) string { return time.UnixMilli(int64(t)).Format(time.TimeOnly) }

// headline gives as many of the totals as fit.
func headline(title string, o api.Overview, width int) line {
	t := o.Totals
	var needs line
	if t.Needs > 0 {
		needs = yellow.of(render.Count(t.Needs, "need"))
	}
	return asManyAsFit(width,
		bold.of(title), needs,
		plain.of(fmt.Sprintf("%s, %d busy", render.Count(t.Agents, "agent"), t.Busy)),
		plain.of(render.Count(t.Claims, "claim")+", "+render.Count(t.Work, "lease")),
		plain.of(render.Count(t.Messages, "message")+" in "+render.Count(t.Threads, "thread")))
}

func (v view) footer(omitted []string, width int) line {
	parts := []line{dim.of("q quits"), nil, nil, nil}
	if len(omitted) > 0 {
		parts[1] = dim.of("no room for " + strings.Join(omitted, ", "))
	}
	if v.failure == nil && v.Now != 0 {
		parts[3] = dim.of(clock(v.Now))
		if v.noDaemon {
			parts[2] = yellow.of("no daemon, so nobody is woken")
		}
	}
	return asManyAsFit(max(width, join(" · ", parts[:2]...).width()), parts...)
}

func asManyAsFit(width int, parts ...line) line {
	for len(parts) > 1 && join(" · ", parts...).width() > width {
		parts = parts[:len(parts)-1]
	}
	return join(" · ", parts...)
}

// arrange shares the height among the sections, and names what it has to leave out.
func arrange(sections []section, width, height int) (lines []line, omitted []string) {
	const roomy = 30
	var above []line
	if height >= roomy {
		above = []line{nil}
	}
	shown, columns := share(sections, height, 1+len(above)), 0
	for i, s := range sections {
		if i >= len(shown) {
			omitted = append(omitted, strings.ToLower(s.title))
			continue
		}
		drawn, dropped := s.draw(shown[i], width)
		lines, columns = slices.Concat(lines, above, drawn), columns+dropped
	}
	if columns > 0 {
		omitted = append(omitted, render.Count(columns, "column"))
	}
	return lines, omitted
}

// share deals out rows in turns. It returns a count for each section that has room for its heading.
func share(sections []section, room, heading int) (rows []int) {
	for dealt := true; dealt; {
		dealt = false
		for i, s := range sections {
			if i == len(rows) && room >= heading {
				rows, room, dealt = append(rows, 0), room-heading, true
			}
			if i < len(rows) {
				more := min(s.share, len(s.rows)-rows[i], room)
				rows[i], room, dealt = rows[i]+more, room-more, dealt || more > 0
			}
		}
	}
	return rows
}

// draw writes the heading and the first rows, and counts the columns that it left out.
func (s section) draw(rows, width int) (lines []line, dropped int) {
	var count line
	if rows < s.total {
		count = dim.of(fmt.Sprintf("%d of %d", rows, s.total))
	}
	lines, dropped = tabulate(s.columns, s.rows[:rows], width)
	return append([]line{join("  ", bold.of(s.title), count, s.note)}, lines...), dropped
}
