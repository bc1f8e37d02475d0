package scrub

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// A rule finds one shape of secret: whichever of its groups matched, or else the whole match.
type rule struct {
	kind string
	// hints are lower-case texts, one of which is in every match. They spare most text the slow pattern.
	hints   []string
	pattern *regexp.Regexp
	// spansLines is false if only the lines with a hint need be looked at.
	spansLines bool
	// accept, if it is set, tells a secret from something else of the same shape.
	accept func(match, secret string) bool
}

func (r rule) when(accept func(match, secret string) bool) rule {
	r.accept = accept
	return r
}

// No pattern has an unbounded ".*" in only one of its alternatives: each match would then scan the rest of the line.
var rules = sync.OnceValue(func() []rule {
	const (
		// edge is the start of a word, also after an escape such as \n or %20.
		edge = `(?:\b|_|\\[nrt]|%[0-9A-Fa-f]{2})`
		// under allows for Markdown's escape, which rendering would take out again.
		under  = `\\?_`
		tail   = `(?:[\w-]|\\_)`
		quoted = `"((?:[^"\\\n]|\\.)+)"|'((?:[^'\n]|'')+)'`
		// argument is the value of a command's flag.
		argument = `(?:` + quoted + `|([^\s-]\S*))`
	)
	one := func(kind, hints, pattern string) rule {
		return rule{kind: kind, hints: strings.Fields(hints), pattern: regexp.MustCompile(pattern)}
	}
	block := func(kind, hints, pattern string) rule {
		r := one(kind, hints, pattern)
		r.spansLines = true
		return r
	}
	return []rule{
		// A key that was cut short takes the rest of the text with it.
		block("private key", "---begin", `(?s)-----BEGIN[A-Z0-9 ]* PRIVATE KEY[A-Z ]*-----.*?(?:-----END[A-Z0-9 ]*-----|$)`),
		block("private key", "private-lines:", `(?s)Private-Lines: \d+.*?(?:Private-MAC: \w+|$)`),
		one("private key", "age-secret-key-", `AGE-SECRET-KEY-[A-Z0-9-]{20,}`),
		one("private key", "ls0tls1crudjti", `LS0tLS1CRUdJTi[A-Za-z0-9+/=]{20,}`), // PEM in base64, as in a kubeconfig

		one("access token", `ghp_ gho_ ghu_ ghs_ ghr_ ghp\ gho\ ghu\ ghs\ ghr\ github_pat github\`, `(?:gh[pousr]|github`+under+`pat)`+under+tail+`{20,}`),
		one("access token", "glpat- gldt- glrt- glptt-", `gl(?:pat|dt|rt|ptt)-[\w.-]{20,}`),
		one("access token", "xox xapp-", `(?:xox[a-z]|xapp)-[\w-]{10,}`),
		one("access token", `npm_ npm\ hf_ hf\ gsk_ r8_ _v1_ shpat_ shpss_ sbp_ lin_api_ ntn_`,
			edge+`((?:npm|hf|gsk|r8|do[opr]_v1|shpat|shpss|sbp|lin_api|ntn)`+under+`[A-Za-z0-9]{30,})`),
		one("access token", "pypi-ag ya29. hvs. dckr_pat_ tskey- atatt", `(?:pypi-Ag|ya29\.|hvs\.|dckr_pat_|tskey-|ATATT)[\w.=-]{20,}`),
		one("access token", ":aa", `\d{8,10}:AA[\w-]{30,}`), // a Telegram bot's
		one("access token", "eyj", `eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*`),
		one("API key", "sk- xai- pplx-", edge+`((?:sk|xai|pplx)-`+tail+`{20,})`),
		one("API key", "sk-ant- sk-proj-", `sk-(?:ant|proj)-`+tail+`{20,}`),
		one("API key", "_live _test whsec", `(?:[sr]k`+under+`(?:live|test)|whsec)`+under+`[A-Za-z0-9]{16,}`),
		one("API key", "akia asia", `(?:AKIA|ASIA)[A-Z0-9]{16}`),
		// An AWS secret has no prefix, but tends to follow its id.
		block("API key", "akia asia", `(?s)(?:AKIA|ASIA)[A-Z0-9]{16}.{0,80}?[^A-Za-z0-9/+]([A-Za-z0-9/+]{40,})`),
		one("API key", "aiza gocspx-", `(?:AIza|GOCSPX-)`+tail+`{24,}`),
		one("API key", "sg.", `SG\.[\w-]{16,}\.[\w-]{16,}`),
		one("webhook", "hooks.slack.com /api/webhooks/", `(?:hooks\.slack\.com/\w+|discord(?:app)?\.com/api/webhooks)/([\w/-]{16,})`),

		one("password", "://", `://[^\s:/@]*:([^\s/]+)@`),
		one("password", "://", `://[\w.-]*:([^\s/@:]*[^\s/@:0-9][^\s/@:]*/[^\s@]*)@`), // with a slash in it, and so not a port
		one("access token", "://", `https?://([\w-]{20,})(?::x-oauth-basic|:)?@`),
		one("password", "@", `[A-Za-z][\w.%-]*:([^\s"'`+"`"+`/:][^\s"'`+"`"+`]*)@`+
			`(?:(?:tcp|unix)?\(|/\w|[A-Za-z\d][\w.-]*(?::\d+\b|/)?)`).when(isDSN),
		one("password", "sqlplus oracle:", `(?:sqlplus +(?:-\w+ +)*|oracle:\w+:)\w+/([^\s@]+)@`),

		one("password", "login", `(?:docker|podman|registry|az|oc) login\b.*?\s-p[ =]+`+argument),
		one("password", "redis-cli", `redis-cli\b.*?\s-a[ =]+`+argument),
		one("password", "mongo", `mongo(?:sh|dump|restore)?\s.*?-p +`+argument),
		one("password", "sqlcmd", `sqlcmd\b.*?\s-P *`+argument),
		one("password", "mysql mariadb", `(?:mysql|mariadb)\w*\b.*?\s-p`+argument),
		one("password", "sshpass", `sshpass -p ?`+argument),
		one("password", "curl", `curl\b.*?\s(?:-u|--user)[ =]*(?:"[^\s:"]*:([^"\n]+)"|'[^\s:']*:([^'\n]+)'|["']?[^\s:]+:([^\s"']+))`),
		one("password", "convertto-securestring", `(?i)ConvertTo-SecureString +(?:-String +)?(?:`+quoted+`)`),
		one("password", "identified password", `(?i)(?:identified(?: with \w+)? (?:by|as)(?: password)?|(?:with|login|encrypted) password|`+
			`set password for \S+ *=)\s+(?:`+quoted+`)`).when(isSQL),
		one("password", "identified", `IDENTIFIED BY +([^\s"';]+)`).when(func(_, secret string) bool { return secret != "PASSWORD" && secret != "RANDOM" }),
		one("password", "machine", `machine \S+ +login \S+ +password (\S+)`),
		one("credential", "cookie", `(?i)cookie(?:["']?:|["'],) *["']?([\w.-]+=[^\n"']+)`),
		one("credential", "bearer", `(?i)bearer +([\w.~+/=-]{16,})`).when(func(_, secret string) bool { return isSecret(secret, vague) }),
		one("credential", "sig= signature=", `(?i)(?:[?&;]|, )(?:sig|[\w-]*signature)=([\w%+/=-]{16,})`),
	}
})

// isDSN tells app:x@db/main from mailto:ana@example.com and node:22@sha256:0123.
func isDSN(match, secret string) bool {
	user, _, _ := strings.Cut(match, ":")
	host := match[strings.LastIndexByte(match, '@')+1:]
	if vocabulary(" mailto sip xmpp npm jsr from to cc email ").has(strings.ToLower(user)) || strings.HasPrefix(host, "sha256") ||
		strings.HasSuffix(secret, "/") {
		return false
	}
	return strings.ContainsAny(host, "(:/") || host == "localhost" || isOpaque(secret) && !strings.Contains(secret, "/")
}

// isSQL tells IDENTIFIED BY 'x' from a row that is identified by "id".
func isSQL(match, secret string) bool {
	return strings.HasSuffix(match, "'") || isUpper(match[1]) || isOpaque(secret)
}

// byShape finds the secrets that show what they are, or whose command or address does. They may overlap.
func byShape(text string) (spans []span) {
	lower := []byte(text) // ASCII only, which keeps the offsets
	for i, c := range lower {
		if c >= 'A' && c <= 'Z' {
			lower[i] += 'a' - 'A'
		}
	}
	folded := string(lower)
	for _, r := range rules() {
		if !r.hinted(folded) {
			continue
		}
		if r.spansLines {
			spans = r.find(spans, text, 0)
			continue
		}
		at := 0
		for line := range strings.Lines(folded) {
			if r.hinted(line) {
				spans = r.find(spans, text[at:at+len(line)], at)
			}
			at += len(line)
		}
	}
	return spans
}

func (r rule) hinted(folded string) bool {
	return slices.ContainsFunc(r.hints, func(hint string) bool { return strings.Contains(folded, hint) })
}

func (r rule) find(spans []span, text string, offset int) []span {
	for _, match := range r.pattern.FindAllStringSubmatchIndex(text, -1) {
		group := len(match) - 2
		for match[group] < 0 {
			group -= 2
		}
		// A backtick at its end closes the code around it.
		secret := strings.TrimRight(text[match[group]:match[group+1]], "`")
		if !valuePatterns().placeholder.MatchString(secret) && (r.accept == nil || r.accept(text[match[0]:match[1]], secret)) {
			spans = append(spans, span{offset + match[group], offset + match[group] + len(secret), r.kind})
		}
	}
	return spans
}
