package slack

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"agentmail/daemon/api"
)

// unescape turns Slack's markup back into what the person typed.
func unescape(text string) string {
	var b strings.Builder
	for {
		before, rest, _ := strings.Cut(text, "<")
		inside, after, closed := strings.Cut(rest, ">")
		if !closed {
			break
		}
		b.WriteString(before + typed(inside))
		text = after
	}
	return strings.NewReplacer("&lt;", "<", "&gt;", ">", "&amp;", "&").Replace(b.String() + text)
}

// typed reads a link or a mention, without its angle brackets.
func typed(markup string) string {
	target, label, _ := strings.Cut(markup, "|")
	switch {
	case strings.HasPrefix(target, "!"):
		return cmp.Or(label, "@"+target[1:])
	case strings.HasPrefix(target, "@") || strings.HasPrefix(target, "#"):
		return target[:1] + cmp.Or(label, target[1:])
	case label == "":
		return target
	case slices.Contains([]string{label, "http://" + label, "https://" + label, "mailto:" + label, "tel:" + label}, target):
		return label // Slack made a link of main.py or of an address
	}
	return label + " (" + target + ")"
}

// splitName reads "Quiet Lantern: text", also with the name in bold or after an @.
func splitName(text string) (name, body string, ok bool) {
	name, body, ok = strings.Cut(strings.TrimSpace(text), ":")
	if strings.HasPrefix(name, "*") && !strings.HasSuffix(name, "*") {
		body = strings.TrimPrefix(body, "*")
	}
	// With no space after the colon it is a link or a time, and with one before, an emoji.
	apart := body == "" || strings.TrimLeftFunc(body, unicode.IsSpace) != body
	name = strings.Trim(name, "*@`")
	ok = ok && apart && name != "" && name == strings.TrimSpace(name) && api.CheckLine("a name", name, api.MaxLabel) == nil
	return name, strings.TrimSpace(body), ok
}

// garbledNames returns what may be names in an opening that [splitName] would
// misread: "ana:go", "ana, raj: go", or "@U01 ana: go", which mentions the app first.
func garbledNames(text string) (names []string) {
	head, _, found := strings.Cut(strings.TrimSpace(text), ":")
	if !found || head != strings.TrimSpace(head) {
		return nil
	}
	mention, rest, _ := strings.Cut(head, " ")
	mentions := strings.HasPrefix(mention, "@") && isID(mention[1:], "UW")
	if mentions {
		head = rest
	}
	for name := range strings.SplitSeq(strings.NewReplacer(" and ", ",", " & ", ",").Replace(head), ",") {
		name = strings.Trim(name, " *@`")
		if name != "" {
			names = append(names, name)
		}
	}
	if _, _, plain := splitName(text); plain && !mentions && len(names) == 1 {
		return nil
	}
	return names
}

// looksLikeName tells a name that no agent has from the start of a sentence.
func looksLikeName(text string) bool {
	const leadIns = "aside btw context done edit error example fwd fyi idea important nb nit note ok ps q question re reminder status summary tip tldr todo update warning"
	words := strings.Fields(text)
	if len(words) == 1 {
		return !slices.Contains(strings.Fields(leadIns), strings.ToLower(text))
	}
	// Generated names are two words, each with a capital or neither.
	capital := func(word string) bool { return word != strings.ToLower(word) }
	return len(words) == 2 && capital(words[0]) == capital(words[1])
}
