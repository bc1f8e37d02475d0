package mailbox

import (
	"cmp"
	"net/url"
	"strconv"
	"strings"

	"agentmail/daemon/api"
)

// A query is the part of a URI after the resource's name.
type query struct {
	subject string
	values  map[string]string
	// bad is the first value that could not be read.
	bad *error
}

// parseQuery takes a URI as people write it: a plus is a plus, and a percent sign that escapes nothing is itself.
func parseQuery(rest string) query {
	unescape := func(text string) string {
		if plain, err := url.PathUnescape(text); err == nil {
			return plain
		}
		return text
	}
	subject, pairs, _ := strings.Cut(rest, "?")
	q := query{unescape(strings.TrimPrefix(subject, "/")), map[string]string{}, new(error)}
	for pair := range strings.SplitSeq(pairs, "&") {
		name, value, _ := strings.Cut(pair, "=")
		q.values[name] = unescape(value)
	}
	return q
}

func (q query) refuse(name, wanted string) {
	*q.bad = cmp.Or(*q.bad, api.Errorf(api.InvalidArgument, "%s must be %s, not %.40q", name, wanted, q.values[name]))
}

func (q query) flag(name string) bool {
	on, err := strconv.ParseBool(cmp.Or(q.values[name], "false"))
	if err != nil {
		q.refuse(name, "true or false")
	}
	return on
}

func (q query) number(name string, otherwise float64) float64 {
	n, err := strconv.ParseFloat(q.values[name], 64)
	if err == nil && n >= 0 && n <= 1e7 {
		return n
	}
	if q.values[name] != "" {
		q.refuse(name, "a number from 0 up")
	}
	return otherwise
}

func (q query) project() In { return In{q.values["project"]} }

// subjectProject puts back the slash that resource://agents/abs/path leaves out.
func (q query) subjectProject() In {
	if strings.Contains(q.subject, "/") && !strings.ContainsAny(q.subject[:1], "/~.") {
		return In{"/" + q.subject}
	}
	return In{cmp.Or(q.subject, q.values["project"])}
}
