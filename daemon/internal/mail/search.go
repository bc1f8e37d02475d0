package mail

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"agentmail/daemon/api"
	"agentmail/daemon/internal/roster"
	"agentmail/daemon/internal/store"
)

// Search implements [api.Search].
func Search(c *roster.Call, req api.SearchRequest) (api.MessageList, error) {
	const batch = 64
	actor, err := c.Actor()
	if err != nil {
		return api.MessageList{}, err
	}
	scope, err := c.Scope(req.Project, req.AllProjects)
	if err != nil {
		return api.MessageList{}, err
	}
	own := actor.IDs // its own mail counts wherever it is filed, unless a product was asked for
	if req.Project.Product != "" {
		own = nil
	}
	if len(req.Query) > api.MaxSubject {
		return api.MessageList{}, api.Errorf(api.LimitExceeded, "the query is over the limit of 1 KiB; use fewer words")
	}
	query := matchExpression(req.Query)
	if query == "" || req.Limit < 0 {
		return api.MessageList{}, api.Errorf(api.InvalidArgument, "give at least one word to search for, and no negative limit")
	}

	reachable := MessageInScope + " OR EXISTS (SELECT 1 FROM deliveries WHERE message_id = m.id AND agent_id IN (SELECT value FROM json_each(?4)))"
	p := newPage(c, req.Limit, req.Budget)
	list := api.MessageList{Now: c.Now}
	// "#305" finds that message, as well as those that mention it.
	number, numbered := strings.CutPrefix(strings.TrimSpace(req.Query), "#")
	named, _ := api.ParseID(number)
	if !numbered {
		named = 0
	}
	for before := cmp.Or(req.Before, math.MaxInt64); !list.More; {
		ids := store.Column[int64](c.Tx, `SELECT id FROM (SELECT rowid AS id FROM messages_text WHERE messages_text MATCH ?2 AND rowid < ?3) m
			WHERE `+reachable+" ORDER BY id DESC LIMIT ?5", scope.Arg(), query, before, store.List(own), batch)
		last := len(ids) < batch
		if named > 0 && named < before && !slices.Contains(ids, named) && (last || named > ids[len(ids)-1]) {
			ids = descending(append(ids, store.Column[int64](c.Tx, "SELECT id FROM messages m WHERE id = ?2 AND ?3 AND ("+reachable+")",
				scope.Arg(), named, true, store.List(own))...))
		}
		for _, id := range ids {
			m := view(c, actor, id)
			if m != nil && req.Budget > 0 {
				m.Message = excerpt(m.Message, 600) // one long hit must not crowd out the rest
			}
			if m != nil && !p.add(m.Message) {
				list.More = true
				break
			}
			before = id
		}
		if last {
			break
		}
	}
	list.Messages = p.messages
	return list, nil
}

// matchExpression turns what a person or model typed into valid FTS5. Every
// term is quoted, so bd-123, src/a.go and a stray quote are just text.
func matchExpression(query string) string {
	var out []string
	operator, depth, wantTerm := "", 0, true
	join := func() {
		if !wantTerm {
			out = append(out, cmp.Or(operator, "AND"))
		}
		operator = ""
	}
	closeGroup := func() {
		depth--
		if wantTerm {
			// An empty group goes, with the operator that led to it.
			out = out[:len(out)-1]
			wantTerm = len(out) == 0 || out[len(out)-1] == "("
			if !wantTerm {
				out = out[:len(out)-1]
			}
		} else {
			out = append(out, ")")
		}
		operator = ""
	}

	// FTS5's parser has a stack of 100, of which one level can take seven.
	const deepest = 10
	query = strings.NewReplacer("“", `"`, "”", `"`, "„", `"`, "«", `"`, "»", `"`).Replace(query)
	tokens := regexp.MustCompile(`(?:subject:|body:)?"[^"]*"\*?|[()]|[^\s()]+`).FindAllString(query, -1)
	for i, token := range tokens {
		switch {
		case token == "NOT" && (wantTerm || operator == "OR") && slices.ContainsFunc(tokens[i+1:], hasWord):
			join()
			out, wantTerm, operator = append(out, `"`+store.EveryMessage+`"`), false, token
		case token == "(" && depth < deepest:
			join()
			out, depth, wantTerm = append(out, "("), depth+1, true
		case token == ")" && depth > 0:
			closeGroup()
		case !wantTerm && (token == "AND" || token == "OR" || token == "NOT"):
			operator = token // of "AND NOT", the last counts
		case hasWord(token):
			join()
			out, wantTerm = append(out, phrase(token)), false
		}
	}
	for depth > 0 {
		closeGroup()
	}
	return strings.Join(out, " ")
}

func hasWord(text string) bool {
	return strings.ContainsFunc(text, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsNumber(r) })
}

func phrase(token string) string {
	var column, prefix string
	// With no word after it, a column's name is the word: an empty phrase would match nothing.
	if name, rest, _ := strings.Cut(token, ":"); hasWord(rest) && (name == "subject" || name == "body") {
		column, token = name+":", rest
	}
	if strings.HasSuffix(token, "*") {
		prefix = "*"
	}
	return column + `"` + strings.NewReplacer(`"`, " ", "\x00", " ").Replace(store.Spaced(token)) + `"` + prefix
}
