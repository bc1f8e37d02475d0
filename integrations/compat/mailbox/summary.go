package mailbox

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"

	"agentmail/daemon/api"
	"agentmail/daemon/api/render"
)

// The bounds of a summary, which must leave a macro's result room for an inbox.
const (
	summarized   = 200
	mostPoints   = 12
	longestPoint = 200
	mostExamples = 3
)

// SummaryArgs are those of summarize_thread.
type SummaryArgs struct {
	In
	Thread   string `json:"thread_id" is:"required,label"`
	Examples bool   `json:"include_examples"`
	LLM      bool   `json:"llm_mode" about:"Use the user's model, if one is set up"`
}

// Summarized is a thread in brief.
type Summarized struct {
	Untrusted string `json:"untrusted,omitzero"`
	Thread    string `json:"thread_id"`
	// Method is extraction or llm. Note says why, if that is not what was asked for.
	Method   string    `json:"method"`
	Note     string    `json:"note,omitzero"`
	Summary  Summary   `json:"summary"`
	Examples []Message `json:"examples,omitzero"`
}

// A Summary covers the newest 200 messages of a thread.
type Summary struct {
	Participants []string `json:"participants"`
	Points
	Messages int `json:"total_messages"`
}

// Points are what a thread says.
type Points struct {
	KeyPoints   []string `json:"key_points"`
	ActionItems []string `json:"action_items"`
}

// Summarize is summarize_thread. A thread that has not begun is empty, since agents name threads before they write in them.
func (c Client) Summarize(ctx context.Context, a SummaryArgs) (Summarized, error) {
	thread, err := c.thread(ctx, a.In, a.Thread, summarized)
	if api.Is(err, api.NotFound) {
		result := c.SummaryOf(ctx, api.Thread{ID: render.Shorten(a.Thread, api.MaxLabel)}, SummaryArgs{})
		result.Note = "this thread has no messages"
		return result, nil
	}
	if err != nil {
		return Summarized{}, err
	}
	return c.SummaryOf(ctx, thread, a), nil
}

func (c Client) thread(ctx context.Context, in In, name string, limit int) (api.Thread, error) {
	s, err := c.asNobody(ctx, in)
	if err != nil && in.Project != "" {
		return api.Thread{}, err
	}
	return ask(s, api.GetThread, api.ThreadRequest{Project: s.project(), Thread: name, Limit: limit})
}

// SummaryOf summarizes a thread that has been read already.
func (c Client) SummaryOf(ctx context.Context, thread api.Thread, a SummaryArgs) Summarized {
	result := Summarized{
		Untrusted: Untrusted, Thread: thread.ID, Method: "extraction",
		Summary: Summary{render.Each(thread.Participants, compact), extract(thread.Messages), len(thread.Messages)},
	}
	if a.LLM {
		if points, err := askModel(ctx, c.Settings(), c.Secrets(), thread.Messages); err != nil {
			result.Note = "no model was used: " + err.Error()
		} else {
			result.Method, result.Summary.Points = "llm", points
		}
	}
	if a.Examples {
		result.Examples = render.Each(thread.Messages[max(0, len(thread.Messages)-mostExamples):], func(m api.Message) Message {
			m.Body, m.Attachments = render.Shorten(m.Body, 2*longestPoint), nil
			return messageOf(m, true)
		})
	}
	return result
}

// extract takes list items, and a message's opening if it has none. One is an
// action if it, or its heading, says that something is still to be done.
func extract(messages []api.Message) Points {
	item := regexp.MustCompile(`^\s*(?:[-*+•]|\d+[.)])\s+(?:\[([ xX])\]\s*)?(.+)`)
	action := regexp.MustCompile(`\b(?:TODO|FIXME|ACTION)\b|(?i:^(?:todo|action|next|blocked)\s*:|^(?:please|can you|could you|we need to|i will|i'll)\b)`)
	actionHeading := regexp.MustCompile(`(?i)\b(?:to ?do|action|next|left|remaining|today|blocker|follow.?up)`)

	var p Points
	for _, m := range messages {
		before, fenced, toDo, opening := len(p.KeyPoints), false, false, ""
		for line := range strings.Lines(m.Body) {
			text, box := strings.TrimSpace(line), ""
			listed := item.FindStringSubmatch(text)
			if listed != nil {
				text, box = listed[2], listed[1]
			}
			switch {
			case strings.HasPrefix(text, "```") || strings.HasPrefix(text, "~~~"):
				fenced = !fenced
			case fenced || text == "":
			case listed == nil && (strings.HasPrefix(text, "#") || strings.HasSuffix(strings.TrimRight(text, "*"), ":")):
				toDo = actionHeading.MatchString(text)
			case box == " " || (box == "" && (action.MatchString(text) || (toDo && listed != nil))):
				p.ActionItems = append(p.ActionItems, text)
			case listed != nil:
				p.KeyPoints = append(p.KeyPoints, text)
			default:
				opening = cmp.Or(opening, text)
			}
		}
		opening = cmp.Or(opening, m.Subject)
		if len(p.KeyPoints) == before && opening != "" {
			p.KeyPoints = append(p.KeyPoints, opening)
		}
	}
	return p.tidy()
}

// tidy keeps the latest points, each once and short.
func (p Points) tidy() Points {
	latest := func(points []string) []string {
		kept := []string{}
		for _, point := range slices.Backward(points) {
			point = render.Shorten(point, longestPoint)
			if len(kept) < mostPoints && !slices.Contains(kept, point) {
				kept = append(kept, point)
			}
		}
		slices.Reverse(kept)
		return kept
	}
	return Points{latest(p.KeyPoints), latest(p.ActionItems)}
}
