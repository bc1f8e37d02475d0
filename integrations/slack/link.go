package slack

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	slackapi "github.com/slack-go/slack"

	"agentmail/configs"
	"agentmail/daemon/api"
	"agentmail/daemon/api/scrub"
)

// A method is something that Slack limits the rate of.
type method struct {
	name string
	gap  time.Duration
}

// Slack allows a post a second, and about 50 a minute of each of the others.
var (
	methodWebhook = method{"webhook", time.Second}
	methodPost    = method{"chat.postMessage", time.Second}
	methodUpdate  = method{"chat.update", 1200 * time.Millisecond}
	methodReact   = method{"reactions.add", 1200 * time.Millisecond}
	methodHistory = method{"conversations.history", 1200 * time.Millisecond}
	methodThread  = method{"conversations.replies", 1200 * time.Millisecond}
	methodConnect = method{name: "apps.connections.open"}
)

// shortPause is the longest Retry-After that is sat out without reporting it.
const shortPause = 10 * time.Second

// A link is the way to Slack that the echo, the dashboard and replies share, so
// that together they stay within its limits.
type link struct {
	settings configs.Settings
	secrets  func() []string
	clock    clock
	http     *http.Client
	web      *slackapi.Client

	mu   sync.Mutex
	next map[method]time.Time
	// threads guards the notes on threads, which the echo and replies both extend.
	threads sync.Mutex
}

func newLink(s configs.Settings, secrets func() []string, c clock) *link {
	client := &http.Client{
		Timeout: 15 * time.Second,
		// A redirect would drop the post, and the page at its end would pass for success.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	return &link{settings: s, secrets: secrets, clock: c, http: client, next: map[method]time.Time{}, web: slackapi.New(s.SlackBotToken,
		slackapi.OptionHTTPClient(client), slackapi.OptionAppLevelToken(s.SlackAppToken),
		slackapi.OptionAPIURL(strings.TrimSuffix(s.SlackAPIURL, "/")+"/"))}
}

// scrubber also knows the secrets that we still run with, should the settings have changed since.
func (l *link) scrubber() scrub.Scrubber {
	s := l.settings
	return scrub.New(append(l.secrets(), s.SlackWebhook, s.SlackBotToken, s.SlackAppToken, s.HTTPToken, s.LLMKey, s.NATSToken)...)
}

// hasBot reports whether posts go through the Web API and not the webhook.
func (l *link) hasBot() bool { return l.settings.SlackBotToken != "" && l.settings.SlackChannel != "" }

// call makes a request in its turn. One that has begun may finish after ctx
// ends, so that the caller can record it. Retry-After is kept in a note, and so
// binds other processes and the next daemon too.
func (l *link) call(ctx context.Context, s api.Service, m method, request func(context.Context) error) error {
	const tries = 3
	key := "slack.pause." + m.name
	for try := 1; ; try++ {
		until, err := recall[api.Time](ctx, s, key)
		if err != nil {
			return err
		}
		pause := until.Sub(api.At(l.clock.Now()))
		if pause > shortPause || try > tries {
			return throttled(until)
		}
		if err := sleep(ctx, l.clock, l.reserve(m, pause)); err != nil {
			return err
		}
		attempt, done := graceful(ctx)
		err = request(attempt)
		done()
		pause, limited := retryAfter(err)
		if !limited {
			return l.explain(m, err)
		}
		if err := (notes{}).with(key, api.At(l.clock.Now()).Add(pause+time.Millisecond)).keep(ctx, s, pause+time.Minute); err != nil {
			return err
		}
	}
}

// reserve takes a method's first free turn after a pause, and says how far off it is.
func (l *link) reserve(m method, pause time.Duration) time.Duration {
	l.mu.Lock()
	defer l.mu.Unlock()
	now := l.clock.Now()
	wait := max(0, pause, l.next[m].Sub(now))
	l.next[m] = now.Add(wait + m.gap)
	return wait
}

// A post is a message for Slack. All of its text is scrubbed and escaped already.
type post struct {
	// text is what notifications show, and the whole of a post with no blocks.
	text   string
	blocks []slackapi.Block
	// under is the ts of the thread to nest in, and loud shows it in the channel too.
	under string
	loud  bool
}

func (p post) options() []slackapi.MsgOption {
	options := []slackapi.MsgOption{
		slackapi.MsgOptionText(p.text, false),
		// Slack would fetch any link that an agent wrote.
		slackapi.MsgOptionDisableLinkUnfurl(), slackapi.MsgOptionDisableMediaUnfurl(),
	}
	if len(p.blocks) > 0 {
		options = append(options, slackapi.MsgOptionBlocks(p.blocks...))
	}
	if p.under != "" {
		options = append(options, slackapi.MsgOptionTS(p.under))
	}
	if p.under != "" && p.loud {
		options = append(options, slackapi.MsgOptionBroadcast())
	}
	return options
}

// post returns the channel's id and the post's ts, which a webhook does not tell.
func (l *link) post(ctx context.Context, s api.Service, p post) (channel, ts string, err error) {
	m, problem := methodPost, botProblem(l.settings)
	if !l.hasBot() {
		m, problem = methodWebhook, webhookProblem(l.settings)
	}
	if problem != "" {
		return "", "", errors.New(problem)
	}
	err = l.call(ctx, s, m, func(ctx context.Context) (err error) {
		if m == methodWebhook {
			return l.postWebhook(ctx, p)
		}
		channel, ts, err = l.web.PostMessageContext(ctx, l.settings.SlackChannel, p.options()...)
		return err
	})
	return channel, ts, err
}

// postWebhook does without slack-go's function, which drops Slack's reason for a refusal.
func (l *link) postWebhook(ctx context.Context, p post) error {
	message := slackapi.WebhookMessage{Text: p.text, UnfurlLinks: new(false), UnfurlMedia: new(false)}
	if len(p.blocks) > 0 {
		message.Blocks = &slackapi.Blocks{BlockSet: p.blocks}
	}
	body, err := json.Marshal(message)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, l.settings.SlackWebhook, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := l.http.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	answer, _ := io.ReadAll(io.LimitReader(response.Body, 64)) // the status is answer enough
	reason := strings.TrimSpace(string(answer))
	seconds, _ := strconv.Atoi(response.Header.Get("Retry-After"))
	switch status := response.StatusCode; {
	case status/100 == 2:
		return nil
	case status == http.StatusTooManyRequests:
		return &slackapi.RateLimitedError{RetryAfter: cmp.Or(time.Duration(seconds)*time.Second, unstatedPause)}
	case status/100 == 4 && isCode(reason):
		return slackapi.SlackErrorResponse{Err: reason}
	}
	return slackapi.StatusCodeError{Code: response.StatusCode}
}
