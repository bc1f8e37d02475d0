package configs

import (
	"fmt"
	"math"
	"strings"
	"time"
)

// Settings are the user's choices. A value is never changed once loaded: a
// reload makes a new one.
type Settings struct {
	InboundPolicy   string
	NamePolicy      string
	DuplicateWindow time.Duration
	RateLimit       int
	DefaultTTL      time.Duration
	HeldLimit       int
	SessionAliases  map[string]string
	HookTimeout     time.Duration
	Wake            string
	WakeBudget      int
	UnseenAfter     time.Duration
	EditGuard       string
	KeepChanges     bool
	NotifyCommand   string
	WeftBin         string
	Retention       time.Duration
	ArchivePath     string

	LLMURL   string
	LLMModel string
	LLMKey   string

	Port              int
	HTTPHost          string
	HTTPNames         []string
	HTTPAuth          string
	HTTPToken         string
	Dashboard         bool
	DashboardReadOnly bool

	SlackWebhook   string
	SlackEcho      string
	SlackBotToken  string
	SlackChannel   string
	SlackDashboard bool
	SlackReplies   bool
	SlackAppToken  string
	SlackUsers     []string
	SlackAPIURL    string

	NATSURL        string
	NATSToken      string
	NATSCreds      string
	NATSCA         string
	NATSCert       string
	NATSKey        string
	MachineName    string
	SharedProjects []string
}

// SlackEchoState is slack_echo, or "unconfigured" if there is nowhere to echo to.
func (s Settings) SlackEchoState() string {
	if s.SlackWebhook == "" && (s.SlackBotToken == "" || s.SlackChannel == "") {
		return "unconfigured"
	}
	return s.SlackEcho
}

// EchoesToSlack reports whether any mail is echoed from this machine.
func (s Settings) EchoesToSlack() bool {
	return s.SlackEchoState() != "unconfigured" && s.SlackEcho != "none"
}

// A Key describes one setting.
type Key struct {
	Name    string
	Default string
	Help    string
	// InEngine is true if any process that runs the engine needs the value.
	InEngine bool
	// Secret values are never printed.
	Secret bool
	// MailboxVariable is MCP Agent Mail's name for it. Other programs use those names too, so it counts only after [UseMailboxVariables].
	MailboxVariable string
	// alias is a further variable, spelled as in the session bus.
	alias string
	parse func(s *Settings, text string) error
}

// Variables lists the environment variables that set the key, strongest first.
func (k Key) Variables() []string {
	own := []string{"AGENT_MAIL_" + strings.ToUpper(k.Name)}
	if k.alias != "" {
		own = append(own, k.alias)
	}
	if k.MailboxVariable != "" && asMailbox {
		own = append(own, k.MailboxVariable)
	}
	return own
}

// Check reports whether text is a valid value.
func (k Key) Check(text string) error { return k.parse(&Settings{}, text) }

// Set changes one setting in a copy that is not in force yet.
func (s *Settings) Set(name, text string) error {
	key, err := Find(name)
	if err != nil {
		return err
	}
	if err := key.parse(s, text); err != nil {
		return fmt.Errorf("%s %w", key.Name, err)
	}
	return nil
}

// Keys lists every setting, in the order of the template.
func Keys() []Key {
	return []Key{
		{
			Name: "inbound_policy", InEngine: true, Default: "accept",
			Help:  "What a new agent does with incoming mail: accept, hold or refuse.",
			parse: choice(func(s *Settings) *string { return &s.InboundPolicy }, "accept", "hold", "refuse"),
		},
		{
			Name: "held_message_limit", InEngine: true, Default: "100",
			Help:  "How many messages an agent may hold. Past this, the oldest is refused.",
			parse: number(func(s *Settings) *int { return &s.HeldLimit }, math.MaxInt32),
		},
		{
			Name: "message_rate_limit_per_minute", InEngine: true, Default: "60", alias: "AGENT_MAIL_RATE_LIMIT_PER_MINUTE",
			Help:  "How many messages one sender may send in a minute. 0 is no limit.",
			parse: number(func(s *Settings) *int { return &s.RateLimit }, math.MaxInt32),
		},
		{
			Name: "duplicate_window_seconds", InEngine: true, Default: "10",
			Help:  "The same message sent again within this time is stored once. 0 turns that off.",
			parse: duration(func(s *Settings) *time.Duration { return &s.DuplicateWindow }, 0),
		},
		{
			Name: "default_message_ttl_seconds", InEngine: true, Default: "0", alias: "AGENT_MAIL_DEFAULT_TTL_SECONDS",
			Help:  "Unread mail expires after this time, unless its sender chose one. 0 is never.",
			parse: duration(func(s *Settings) *time.Duration { return &s.DefaultTTL }, 0),
		},
		{
			Name: "name_policy", InEngine: true, Default: "any",
			Help:  "Chosen names: any, strict (adjective + noun only) or coerce (others are replaced).",
			parse: choice(func(s *Settings) *string { return &s.NamePolicy }, "any", "strict", "coerce"),
		},
		{
			Name: "session_aliases", InEngine: true,
			Help:  `Shorter project labels for full names, as in "long-project-name=short, a=b".`,
			parse: parseAliases,
		},
		{
			Name: "hook_timeout", Default: "1s",
			Help:  "A hook gives up, silently, after this time.",
			parse: duration(func(s *Settings) *time.Duration { return &s.HookTimeout }, ShortestHookTimeout),
		},
		{
			Name: "wake", InEngine: true, Default: "direct",
			Help:  "What wakes an idle agent or extends its turn: direct (direct mail and urgent broadcasts), all or off.",
			parse: choice(func(s *Settings) *string { return &s.Wake }, "direct", "all", "off"),
		},
		{
			Name: "wake_budget", InEngine: true, Default: "20",
			Help:  "How often mail may do so between two of your prompts, which stops reply loops. 0 is no limit.",
			parse: number(func(s *Settings) *int { return &s.WakeBudget }, math.MaxInt32),
		},
		{
			Name: "unseen_after", InEngine: true, Default: "10m",
			Help:  "The sender of mail that is urgent or needs acknowledgement is told if it is unseen for this long.",
			parse: duration(func(s *Settings) *time.Duration { return &s.UnseenAfter }, time.Second),
		},
		{
			Name: "edit_guard", InEngine: true, Default: "deny",
			Help:  "What happens to an edit of a claimed file, or to a command that would take away another's work: deny, warn or off.",
			parse: choice(func(s *Settings) *string { return &s.EditGuard }, "deny", "warn", "off"),
		},
		{
			Name: "keep_changes", InEngine: true, Default: "true",
			Help:  "Whether to record who changes which file, keep copies, and stop a command that would take away another's uncommitted work.",
			parse: toggle(func(s *Settings) *bool { return &s.KeepChanges }),
		},
		{
			Name: "retention", InEngine: true, Default: "0",
			Help: "Mail that has been dealt with is deleted at this age, such as 90d. 0 keeps it for good.",
			parse: func(s *Settings, text string) (err error) {
				s.Retention, err = ParseAge(text)
				return err
			},
		},
		{
			Name: "archive_path", MailboxVariable: "STORAGE_ROOT",
			Help:  "A directory in which the daemon keeps a copy of the mail, as Markdown in git. If empty, it keeps none.",
			parse: text(func(s *Settings) *string { return &s.ArchivePath }),
		},
		{
			Name: "notify_command", Secret: true,
			Help:  "A shell command that gets each alert on stdin, in place of the desktop. The word off turns alerts off.",
			parse: text(func(s *Settings) *string { return &s.NotifyCommand }),
		},
		{
			Name:  "weft_bin",
			Help:  "The weft program whose jobs the status line counts. If empty, it is looked for.",
			parse: text(func(s *Settings) *string { return &s.WeftBin }),
		},
		{
			Name:  "llm_url",
			Help:  "An OpenAI-compatible API, such as http://localhost:11434/v1. A thread is sent there when an agent asks for llm_mode.",
			parse: text(func(s *Settings) *string { return &s.LLMURL }),
		},
		{Name: "llm_model", Help: "The model to ask for there.", parse: text(func(s *Settings) *string { return &s.LLMModel })},
		{Name: "llm_key", Secret: true, Help: "Its key, if it needs one.", parse: text(func(s *Settings) *string { return &s.LLMKey })},
		{
			Name: "port", Default: "8377", MailboxVariable: "HTTP_PORT",
			Help:  "The daemon's HTTP port. 0 is any free one.",
			parse: number(func(s *Settings) *int { return &s.Port }, math.MaxUint16),
		},
		{
			Name: "http_host", Default: "127.0.0.1", MailboxVariable: "HTTP_HOST",
			Help:  "The address that it listens on. 0.0.0.0 lets in other machines that have the token.",
			parse: parseHost,
		},
		{
			Name:  "http_names",
			Help:  `Further host names that it answers to, as in "devbox, devbox.example.com".`,
			parse: list(func(s *Settings) *[]string { return &s.HTTPNames }),
		},
		{
			Name: "http_auth", Default: "token",
			Help:  "Who must show the token: token (all but local senders), local (only other machines) or always.",
			parse: choice(func(s *Settings) *string { return &s.HTTPAuth }, "token", "local", "always"),
		},
		{
			Name: "http_token", Secret: true, MailboxVariable: "HTTP_BEARER_TOKEN",
			Help:  "A bearer token of your own. If empty, one is made: see `agent-mail token`.",
			parse: text(func(s *Settings) *string { return &s.HTTPToken }),
		},
		{
			Name: "dashboard", Default: "false",
			Help:  "Whether the daemon always serves the web dashboard. `agent-mail dashboard --open` works either way.",
			parse: toggle(func(s *Settings) *bool { return &s.Dashboard }),
		},
		{
			Name: "dashboard_read_only", Default: "false",
			Help:  "Whether the dashboard only shows, and cannot write mail, release claims or mute agents.",
			parse: toggle(func(s *Settings) *bool { return &s.DashboardReadOnly }),
		},
		{
			Name: "slack_echo", Default: "all",
			Help:  "What is echoed to Slack, once that is set up: all, important or none.",
			parse: choice(func(s *Settings) *string { return &s.SlackEcho }, "all", "important", "none"),
		},
		{
			Name: "slack_webhook", Secret: true,
			Help:  "An incoming webhook's URL, which is enough for the echo.",
			parse: text(func(s *Settings) *string { return &s.SlackWebhook }),
		},
		{
			Name: "slack_bot_token", Secret: true,
			Help:  "A bot token (xoxb-...), for threads, the Slack dashboard and replies.",
			parse: text(func(s *Settings) *string { return &s.SlackBotToken }),
		},
		{
			Name:  "slack_channel",
			Help:  "The id (C...) of the channel that the bot posts in.",
			parse: text(func(s *Settings) *string { return &s.SlackChannel }),
		},
		{
			Name: "slack_dashboard", Default: "false",
			Help:  "Whether the daemon keeps the Slack dashboard current.",
			parse: toggle(func(s *Settings) *bool { return &s.SlackDashboard }),
		},
		{
			Name: "slack_replies", Default: "false",
			Help:  "Whether what the allowed users write in the channel becomes mail.",
			parse: toggle(func(s *Settings) *bool { return &s.SlackReplies }),
		},
		{
			Name: "slack_app_token", Secret: true,
			Help:  "An app-level token (xapp-...), which replies need.",
			parse: text(func(s *Settings) *string { return &s.SlackAppToken }),
		},
		{
			Name:  "slack_allowed_users",
			Help:  `The member ids of those who may write as Overseer, as in "U0123ABCD, U0456EFGH".`,
			parse: list(func(s *Settings) *[]string { return &s.SlackUsers }),
		},
		{
			Name: "slack_api_url", Default: "https://slack.com/api/",
			Help:  "Where Slack's Web API is, for GovSlack or a proxy.",
			parse: text(func(s *Settings) *string { return &s.SlackAPIURL }),
		},
		{
			Name: "nats_url", Secret: true,
			Help:  "The NATS server that links this machine to others: see `agent-mail machines link`. If empty, nothing connects.",
			parse: parseNATSURL,
		},
		{Name: "nats_token", Secret: true, Help: "The server's token, if it wants one.", parse: text(func(s *Settings) *string { return &s.NATSToken })},
		{Name: "nats_creds", Help: "A NATS credentials file, if it wants one.", parse: text(func(s *Settings) *string { return &s.NATSCreds })},
		{
			Name:  "nats_ca",
			Help:  "A PEM file of the authority behind the server's certificate, if the system does not trust it.",
			parse: text(func(s *Settings) *string { return &s.NATSCA }),
		},
		{Name: "nats_cert", Help: "This machine's certificate, if the server wants one.", parse: text(func(s *Settings) *string { return &s.NATSCert })},
		{Name: "nats_key", Help: "The file with that certificate's key.", parse: text(func(s *Settings) *string { return &s.NATSKey })},
		{Name: "machine_name", Help: "What other machines call this one, as in Name@machine. If empty, its host name.", parse: parseMachineName},
		{
			Name:  sharedProjectsKey,
			Help:  `Which projects cross the link, as in "app, github.com/acme/*, !secret". If empty, all that have a remote or a named marker.`,
			parse: parseSharedProjects,
		},
	}
}

// NoAlerts is the notify_command that turns alerts off.
const NoAlerts = "off"

// ShortestHookTimeout lets a hook that answers sooner skip reading the settings.
const ShortestHookTimeout = 50 * time.Millisecond

// Defaults returns the settings of a user who has chosen nothing.
func Defaults() Settings {
	var s Settings
	for _, key := range Keys() {
		if err := key.parse(&s, key.Default); err != nil {
			panic(key.Name + ": " + err.Error())
		}
	}
	return s
}
