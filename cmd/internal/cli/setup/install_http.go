package setup

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"agentmail/cmd/internal/cli/cmdutil"
	"agentmail/configs"
	"agentmail/daemon/plaintext"
	"agentmail/installer"
)

// An httpPlan is what install writes to the settings, so that clients which are
// set up for HTTP already reach a daemon that has none of the shell's variables.
type httpPlan struct {
	settings []plannedSetting
	// stranded says which clients have another token than the daemon will.
	stranded []string
}

type plannedSetting struct {
	key         configs.Key
	value, from string
}

// planHTTP fails on a bad value while nothing has been changed yet.
func planHTTP(cmd *cobra.Command, paths configs.Paths, clients []installer.HTTPClient) (plan httpPlan, err error) {
	if configs.IsRemote() {
		if cmd.Flags().Changed("port") {
			err = fmt.Errorf("--port: %w", cmdutil.OnDaemonsMachine(cmd))
		}
		return plan, err
	}
	loaded, _ := configs.Load(paths.Config) // whatever cannot be read has its default
	for _, name := range []string{"http_host", "port", "http_token"} {
		key, _ := configs.Find(name)
		next := plannedSetting{key: key, from: loaded.Value(key).Source}
		switch {
		case name == "port" && cmd.Flags().Changed("port"):
			next.value, next.from = cmd.Flag("port").Value.String(), "--port"
			loaded.Settings.Port, _ = strconv.Atoi(next.value) // the flag has checked it
		case next.from == key.MailboxVariable:
			next.value = strings.TrimSpace(os.Getenv(next.from))
		default:
			continue
		}
		if err := key.Check(next.value); err != nil {
			return plan, fmt.Errorf("%s %w; correct or unset it", next.from, err)
		}
		plan.settings = append(plan.settings, next)
	}
	adopted, stranded := AdoptToken(paths, loaded.Settings, clients)
	plan.stranded = stranded
	if adopted.Token != "" {
		key, _ := configs.Find("http_token")
		plan.settings = append(plan.settings, plannedSetting{key, adopted.Token, DescribeClient(adopted)})
	}
	return plan, nil
}

// AdoptToken picks the client whose token should become ours, if any should, and
// says what to do about those that will be turned away.
func AdoptToken(paths configs.Paths, s configs.Settings, clients []installer.HTTPClient) (adopted installer.HTTPClient, stranded []string) {
	clients = slices.DeleteFunc(slices.Clone(clients), func(c installer.HTTPClient) bool { return c.Port != s.Port })
	made, _ := plaintext.ReadFile(paths.Token()) // there may be none yet
	token := s.HTTPToken
	if token == "" {
		token = strings.TrimSpace(string(made))
	}
	if s.HTTPToken == "" && !slices.ContainsFunc(clients, func(c installer.HTTPClient) bool { return c.Token == token }) {
		// One that we made and no longer have was rotated away, and must stay revoked.
		generated := regexp.MustCompile(`^[a-z2-7]{52}$`)
		if i := slices.IndexFunc(clients, func(c installer.HTTPClient) bool { return !generated.MatchString(c.Token) }); i >= 0 {
			adopted, token = clients[i], clients[i].Token
		}
	}
	for _, client := range clients {
		if client.Token != token {
			stranded = append(stranded, "give "+DescribeClient(client)+" the token that 'agent-mail token' prints; it has another")
		}
	}
	return adopted, stranded
}

// DescribeClient says where the user will find an entry.
func DescribeClient(c installer.HTTPClient) string {
	return fmt.Sprintf("the entry %q in %s", c.Name, c.File)
}

func (plan httpPlan) save(paths configs.Paths, report *setupReport) error {
	report.Steps = append(report.Steps, plan.stranded...)
	for _, s := range plan.settings {
		if !report.DryRun {
			if err := installer.SetSetting(paths.Config, s.key, s.value); err != nil {
				return err
			}
		}
		shown := s.key.Name + " = " + configs.Literal(s.value)
		if s.key.Secret {
			shown = s.key.Name
		}
		report.other(fmt.Sprintf("Settings: %s, from %s, is saved in %s", shown, s.from, paths.Config), "")
		for _, variable := range s.key.Variables() {
			if set := os.Getenv(variable); s.from == "--port" && set != "" && set != s.value {
				report.Steps = append(report.Steps, "unset "+variable+", which wins over the file when you start the daemon from this shell")
				_ = os.Unsetenv(variable) // for the one that we are about to start
			}
		}
	}
	return nil
}
