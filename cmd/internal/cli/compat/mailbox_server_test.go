package compat

import (
	"os"
	"path/filepath"
	"testing"

	"agentmail/configs"
	"agentmail/daemon/web"
)

// It listens nowhere, since the usual port may be the user's own server's.
func TestServeHTTPChoosesItsPort(t *testing.T) {
	for name, c := range map[string]struct {
		file, variable string
		flag           *uint16
		want           int
	}{
		"nothing chosen":           {want: 8765},
		"our own default, by file": {file: "port = 8377", want: 8377},
		"a variable":               {file: "port = 9000", variable: "9001", want: 9001},
		"the flag":                 {variable: "9001", flag: new(uint16(0)), want: 0},
	} {
		t.Run(name, func(t *testing.T) {
			home := t.TempDir()
			for _, variable := range []string{
				"AGENT_MAIL_PORT", "CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "KIMI_CODE_HOME", "XDG_CONFIG_HOME", "PI_CODING_AGENT_DIR",
			} {
				t.Setenv(variable, "")
			}
			t.Setenv("HOME", home)
			t.Setenv("AGENT_MAIL_PORT", c.variable)
			paths := configs.Paths{Config: filepath.Join(home, "config.toml"), Database: filepath.Join(home, "mail.db")}
			if err := os.WriteFile(paths.Config, []byte(c.file), 0o600); err != nil {
				t.Fatal(err)
			}
			loaded, err := configs.Load(paths.Config)
			if got := (mailboxServer{Server: &web.Server{Paths: paths}, port: c.flag}).adjust(loaded.Settings).Port; err != nil || got != c.want {
				t.Errorf("the port is %d (%v), want %d", got, err, c.want)
			}
		})
	}
}
