package slack

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	slackapi "github.com/slack-go/slack"

	"agentmail/daemon/api"
	"agentmail/daemon/api/render"
)

// A failure is a request that did not succeed, in words that hold no secret.
type failure struct {
	// code is Slack's name for it, or "HTTP 404".
	code string
	text string
	// passing is true if the same request may work later, with nothing changed.
	passing bool
}

func (f *failure) Error() string { return f.text }

// Passing reports whether an error is an outage or a rate limit, and so needs only patience.
func Passing(err error) bool {
	f, ok := errors.AsType[*failure](err)
	return ok && f.passing
}

func failedWith(err error, codes ...string) bool {
	f, ok := errors.AsType[*failure](err)
	return ok && slices.Contains(codes, f.code)
}

// malformed reports whether Slack objects to what a post says.
func malformed(err error) bool {
	return failedWith(err, "invalid_blocks", "invalid_blocks_format", "invalid_payload", "invalid_arguments", "invalid_attachments",
		"msg_too_long", "msg_blocks_too_long", "no_text", "HTTP 400", "HTTP 413")
}

// unstatedPause follows a rate limit that came with no Retry-After.
const unstatedPause = 30 * time.Second

func retryAfter(err error) (pause time.Duration, limited bool) {
	if limit, ok := errors.AsType[*slackapi.RateLimitedError](err); ok {
		return max(time.Second, limit.RetryAfter), true
	}
	return unstatedPause, slices.Contains([]string{"HTTP 429", "ratelimited", "rate_limited"}, codeOf(err))
}

func throttled(until api.Time) error {
	return &failure{passing: true, text: fmt.Sprintf("Slack is limiting our rate until %s; it can be tried again then", until)}
}

func codeOf(err error) string {
	if refusal, ok := errors.AsType[slackapi.SlackErrorResponse](err); ok && isCode(refusal.Err) {
		return refusal.Err
	}
	if status, ok := errors.AsType[slackapi.StatusCodeError](err); ok {
		return fmt.Sprint("HTTP ", status.Code)
	}
	return ""
}

func isCode(text string) bool {
	return text != "" && strings.Trim(text, "abcdefghijklmnopqrstuvwxyz_") == ""
}

// explain turns one of slack-go's errors into a [failure].
func (l *link) explain(m method, err error) error {
	if err == nil {
		return nil
	}
	code := codeOf(err)
	switch {
	case code == "":
		return &failure{passing: true, text: fmt.Sprintf("cannot reach Slack (%s); check the network", l.redact(err))}
	case strings.HasPrefix(code, "HTTP 5") || code == fmt.Sprint("HTTP ", http.StatusRequestTimeout),
		slices.Contains([]string{"internal_error", "fatal_error", "service_unavailable", "request_timeout"}, code):
		return &failure{code: code, passing: true, text: fmt.Sprintf("Slack is having trouble (%s); it should pass", code)}
	}
	return &failure{code: code, text: fmt.Sprintf("Slack refused %s (%s); %s", cmp.Or(when(m == methodWebhook, "the webhook"), m.name), code, wayOut(m, code))}
}

func (l *link) redact(err error) string {
	if request, ok := errors.AsType[*url.Error](err); ok {
		err = request.Err // a webhook's URL is its secret
	}
	return render.Shorten(l.scrubber().Text(err.Error()), 200)
}

func wayOut(m method, code string) string {
	switch {
	case strings.HasSuffix(code, "is_archived") || code == "is_inactive" || code == "HTTP 410":
		return "unarchive the channel, or choose another"
	case code == "action_prohibited" || strings.HasPrefix(code, "restricted_action"):
		return "ask a workspace admin to let the app post there, or choose another channel"
	case m == methodWebhook:
		return "make a new webhook, then run 'agent-mail config set slack_webhook URL'"
	case strings.HasPrefix(code, "HTTP "):
		return "check slack_api_url, and any proxy"
	case m == methodConnect:
		return "turn on the app's Socket Mode, and set slack_app_token to an app-level token with the scope connections:write"
	}
	switch code {
	case "invalid_auth", "not_authed", "token_revoked", "token_expired", "account_inactive", "not_allowed_token_type":
		return "install the app again, then run 'agent-mail config set slack_bot_token xoxb-...'"
	case "channel_not_found", "not_in_channel":
		return "check slack_channel, and type /invite @agent-mail in that channel"
	case "missing_scope":
		return "give the app the scopes in 'agent-mail config slack-manifest', and install it again"
	}
	return "look that up in Slack's reference for " + m.name
}
