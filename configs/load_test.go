package configs_test

import (
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"agentmail/configs"
)

// load reads a file with that content, in an environment with only the given NAME=value settings.
func load(t *testing.T, content string, env ...string) (configs.Loaded, error) {
	t.Helper()
	for _, key := range configs.Keys() {
		for _, name := range key.Variables() {
			t.Setenv(name, "")
		}
	}
	for _, pair := range env {
		name, value, _ := strings.Cut(pair, "=")
		t.Setenv(name, value)
	}
	path := filepath.Join(t.TempDir(), "config.toml")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return configs.Load(path)
}

// wantSettings checks for a clean load of the defaults, as change leaves them.
func wantSettings(t *testing.T, loaded configs.Loaded, err error, change func(*configs.Settings)) {
	t.Helper()
	want := configs.Defaults()
	change(&want)
	if err != nil || len(loaded.Warnings) > 0 || !reflect.DeepEqual(loaded.Settings, want) {
		t.Errorf("got %+v, %q, %v\nwant %+v", loaded.Settings, loaded.Warnings, err, want)
	}
}

func mentions(t *testing.T, got any, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(fmt.Sprint(got), word) {
			t.Errorf("%v does not mention %q", got, word)
		}
	}
}

func inUTF16(order binary.AppendByteOrder, text string) string {
	var data []byte
	for _, unit := range utf16.Encode([]rune("\ufeff" + text)) {
		data = order.AppendUint16(data, unit)
	}
	return string(data)
}

func TestI5CommentMisspeltKeyAndBadValue(t *testing.T) {
	loaded, err := load(t, "slack_echo = \"none\" # quiet\nname_polcy = \"strict\"\nport = 99999\n")
	if s := loaded.Settings; s.SlackEcho != "none" || s.NamePolicy != "any" || s.Port != 8377 {
		t.Errorf("got %+v", s)
	}
	mentions(t, loaded.Warnings, "line 2", "name_polcy", "name_policy")
	mentions(t, err, "config.toml, line 3", "port", "99999")
}

func TestFileAsPeopleSaveIt(t *testing.T) {
	const windows = "# café\r\nport = 9000\r\ndashboard = true\r\nslack_echo = \"none\"\r\n"
	for name, content := range map[string]string{
		"CRLF":           windows,
		"BOM":            "\ufeffport = 9000\ndashboard = true\nslack_echo = 'none'",
		"UTF-16LE":       inUTF16(binary.LittleEndian, windows),
		"UTF-16BE":       inUTF16(binary.BigEndian, windows),
		"sections":       "[http] # a = b\nport = 9000\ndashboard = true\n[slack.echo]\nslack_echo = \"none\"",
		"dotted keys":    "http.port = 9000\nhttp.dashboard = true\nslack_echo = \"none\"",
		"quoted numbers": "port = \"9000\"\ndashboard = \"true\"\nslack_echo = \"none\"",
		"curly quotes":   "port = “9000”\ndashboard = ‘true’ # mine\nslack_echo = “none\"",
		"close comments": "port=9000#mine\ndashboard=true#mine\nslack_echo='none'#mine",
		"switches":       "port = 9_000\ndashboard = ON\nslack_echo = false\nwake = yes\nedit_guard = true",
		"Latin-1":        "# caf\xe9\nport = 9000 # \xe9\ndashboard = true\nslack_echo = 'none'",
		"CR":             strings.ReplaceAll(windows, "\n", ""),
		"bare words":     "\tPort=9000\t# mine\nDASHBOARD = yes\nslack-echo = None # quiet",
	} {
		t.Run(name, func(t *testing.T) {
			loaded, err := load(t, content)
			wantSettings(t, loaded, err, func(s *configs.Settings) { s.Port, s.Dashboard, s.SlackEcho = 9000, true, "none" })
		})
	}
}

func TestMistakesAreLocated(t *testing.T) {
	for content, words := range map[string][]string{
		"slack_echo = \"none":                {"line 2"},
		"llm_model = 'caf\xe9'":              {"line 2", "llm_model", "not UTF-8"},
		"port =":                             {"line 2"},
		"port = 1\nport = 2":                 {"line 3", "port"},
		"port = 1\n[http]\nport = 2":         {"line 4", "port"},
		"inbound_policy = maybe":             {"line 2", "inbound_policy", "accept, hold, refuse"},
		"held_message_limit = -1":            {"line 2", "held_message_limit"},
		"hook_timeout = 0":                   {"line 2", "hook_timeout"},
		"dashboard = 2":                      {"line 2", "dashboard"},
		"session_aliases = \"no-pair\"":      {"line 2", "session_aliases"},
		"duplicate_window_seconds = \"1 x\"": {"line 2", "duplicate_window_seconds"},
	} {
		loaded, err := load(t, "# first line\n"+content+"\n")
		mentions(t, err, append(words, "config.toml")...)
		if loaded.Settings.HookTimeout != time.Second {
			t.Errorf("%s: the result is not usable: %+v", content, loaded.Settings)
		}
	}
}

func TestEnvironmentWins(t *testing.T) {
	const key, own, other = "message_rate_limit_per_minute", "AGENT_MAIL_MESSAGE_RATE_LIMIT_PER_MINUTE", "AGENT_MAIL_RATE_LIMIT_PER_MINUTE"
	for limit, test := range []struct {
		source string
		env    []string
	}{{"file", nil}, {other, []string{other + "=1"}}, {own, []string{other + "=1", own + "=2"}}} {
		loaded, err := load(t, key+" = 0", test.env...)
		wantSettings(t, loaded, err, func(s *configs.Settings) { s.RateLimit = limit })
		if want := (configs.Value{Key: key, Value: fmt.Sprint(limit), Source: test.source}); !slices.Contains(loaded.Values, want) {
			t.Errorf("%+v is not among %+v", want, loaded.Values)
		}
	}
	_, err := load(t, "", "AGENT_MAIL_PORT=high")
	mentions(t, err, "AGENT_MAIL_PORT", "high")
}

func TestSecretsAreNeverShown(t *testing.T) {
	loaded, err := load(t, `slack_webhook = https://example.com/?key=SECRET`, "AGENT_MAIL_SLACK_BOT_TOKEN=SECRET")
	wantSettings(t, loaded, err, func(s *configs.Settings) {
		s.SlackWebhook, s.SlackBotToken = "https://example.com/?key=SECRET", "SECRET"
	})
	for _, content := range []string{`slack_webhook = "SECRET"`, `slack_webhok = "SECRET"`, `slack_bot_token = "SECRET`, `slack_bot_token SECRET`} {
		loaded, err := load(t, content)
		if shown := fmt.Sprint(loaded.Values, loaded.Warnings, err); strings.Contains(shown, "SECRET") {
			t.Errorf("%s: %s", content, shown)
		}
	}
}

func TestSessionAliases(t *testing.T) {
	for name, content := range map[string]string{
		"string":       `session_aliases = "My-App=app, example.com = web"`,
		"list":         "session_aliases = [\n  \"My-App=app\",\n  \"example.com=web\",\n]",
		"long string":  "session_aliases = \"\"\"\nMy-App=app,\nexample.com=web\n\"\"\"",
		"inline table": `session_aliases = { My-App = "app", "example.com" = "web" }`,
		"table":        "[session_aliases]\nMy-App = \"app\"\n\"example.com\" = \"web\"",
		"bare table":   "[session_aliases]\nMy-App = app\nexample.com = web",
	} {
		t.Run(name, func(t *testing.T) {
			loaded, err := load(t, content)
			wantSettings(t, loaded, err, func(s *configs.Settings) {
				s.SessionAliases = map[string]string{"My-App": "app", "example.com": "web"}
			})
		})
	}
}

func TestDefaults(t *testing.T) {
	unchanged := func(*configs.Settings) {}
	uncommented := regexp.MustCompile(`(?m)^# (\w+ = )`).ReplaceAllString(configs.Template(), "$1")
	mentions(t, uncommented, "\nheld_message_limit = 100\n", "\nmessage_rate_limit_per_minute = 60\n", "\nduplicate_window_seconds = 10\n")
	for _, content := range []string{configs.Template(), uncommented} {
		loaded, err := load(t, content)
		wantSettings(t, loaded, err, unchanged)
	}
	loaded, err := configs.Load(filepath.Join(t.TempDir(), "missing.toml"))
	wantSettings(t, loaded, err, unchanged)
}

func TestParseDuration(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"0": 0, "90": 90 * time.Second, "90s": 90 * time.Second, "1H 30m": 90 * time.Minute, "0.5": 500 * time.Millisecond, "7d": 7 * 24 * time.Hour,
	} {
		if got, err := configs.ParseDuration(text); err != nil || got != want {
			t.Errorf("%s: got %v, %v", text, got, err)
		}
	}
	for _, text := range []string{"", "d", "-1", "-1s", "soon", "nan", "inf", "1e30", "999999d"} {
		if got, err := configs.ParseDuration(text); err == nil {
			t.Errorf("%q: got %v", text, got)
		}
	}
}
