package agents

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"agentmail/cmd/internal/cli/cmdutil"
	"agentmail/configs"
	"agentmail/installer"
	"agentmail/integrations/nats"
)

// linkFlags are the flags of 'machines link' that each give a setting.
var linkFlags = []struct {
	flag, setting, help string
	isFile              bool
}{
	{"name", "machine_name", "what the others call this machine (default: its host name)", false},
	{"token", "nats_token", "the server's token, or - to read it from standard input", false},
	{"creds", "nats_creds", "a NATS credentials file", true},
	{"ca", "nats_ca", "the authority behind the server's certificate, as a PEM file", true},
	{"cert", "nats_cert", "this machine's certificate, if the server wants one", true},
	{"key", "nats_key", "the file with that certificate's key", true},
}

// A choice is one setting's new value.
type choice struct{ setting, value string }

func linkMachineCommand(env *cmdutil.Env) *cobra.Command {
	var replace bool
	cmd := &cobra.Command{
		Use: "link URL", Short: "Check a NATS server, set it up, and link this machine to it",
		Long: "Check a NATS server with JetStream, make the stream and buckets there, save the settings and start the daemon.\n" +
			"Agents in clones of one repository then reach each other, on any linked machine, as Name@machine.",
		Example: "  agent-mail machines link nats://devbox:4222 --name laptop --token - <token.txt\n  agent-mail machines link tls://nats.example.com --creds ~/me.creds",
		Args:    cmdutil.Arguments(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			choices, err := linkChoices(env, cmd, args[0])
			if err != nil {
				return err
			}
			return link(cmd.Context(), env, choices, replace)
		},
	}
	for _, f := range linkFlags {
		cmd.Flags().String(f.flag, "", f.help)
	}
	cmd.Flags().BoolVar(&replace, "replace", false, "take the name from a machine that is gone or was reinstalled")
	env.JSONFlag(cmd)
	return cmd
}

// linkChoices has the URL last, so that no link is ever saved without its credentials.
func linkChoices(env *cmdutil.Env, cmd *cobra.Command, url string) (choices []choice, err error) {
	if err := cmdutil.OnDaemonsMachine(cmd); err != nil {
		return nil, err
	}
	if strings.TrimSpace(url) == "" {
		return nil, cmdutil.UsageError(cmd, "the URL is empty")
	}
	for _, f := range linkFlags {
		if !cmd.Flags().Changed(f.flag) {
			continue
		}
		value := cmd.Flag(f.flag).Value.String()
		if f.flag == "token" && value == "-" {
			value, err = env.StdinText(64 << 10)
		} else if f.isFile && value != "" && !strings.HasPrefix(value, "~/") {
			value, err = filepath.Abs(value) // the daemon runs somewhere else
		}
		if err != nil {
			return nil, err
		}
		choices = append(choices, choice{f.setting, strings.TrimSpace(value)})
	}
	return append(choices, choice{"nats_url", strings.TrimSpace(url)}), nil
}

func link(ctx context.Context, env *cmdutil.Env, choices []choice, replace bool) error {
	loaded, err := env.LoadConfig()
	if err != nil {
		return err
	}
	was, s := loaded.Settings, loaded.Settings
	for _, c := range choices {
		if err := s.Set(c.setting, c.value); err != nil {
			return err
		}
	}
	if was.NATSURL != "" && was.Machine() != s.Machine() && !isDisplaced(ctx, env, was) {
		return fmt.Errorf("this machine is linked as %s; run 'agent-mail machines unlink' before it takes another name", was.Machine())
	}
	store, err := env.Connect()
	if err != nil {
		return err
	}
	server, err := nats.Connect(ctx, s, store)
	if err != nil {
		return err
	}
	defer server.Close()
	if err := server.Join(ctx, store, env.Version, replace); err != nil {
		return err
	}
	if err := server.Replicate(ctx); err != nil {
		env.Note("warning: %v", err)
	}
	// The name is saved even if it is the host's, which may change with the network.
	if err := saveChoices(env, append([]choice{{"machine_name", s.Machine()}}, choices...)); err != nil {
		return err
	}
	if err := reloadOrStart(ctx, env); err != nil {
		return err
	}
	report, err := awaitLink(ctx, env)
	if err != nil {
		return err
	}
	if err := env.Print(report, report.text()); err != nil || report.Connected {
		return err
	}
	return errors.New("the link is saved, but the daemon has not connected; see 'agent-mail logs'")
}

// isDisplaced reports whether the name in the settings is another machine's.
func isDisplaced(ctx context.Context, env *cmdutil.Env, s configs.Settings) bool {
	store, err := env.Connect()
	if err != nil {
		return false
	}
	server, err := nats.Connect(ctx, s, store)
	if err != nil {
		return false
	}
	defer server.Close()
	member, err := server.Member(ctx, store, s.Machine())
	return err == nil && !member.Ours
}

func saveChoices(env *cmdutil.Env, choices []choice) error {
	for _, c := range choices {
		key, err := configs.Find(c.setting)
		if err == nil {
			err = installer.SetSetting(env.Client.Paths.Config, key, c.value)
		}
		if err != nil {
			return err
		}
		if variable := key.Variables()[0]; os.Getenv(variable) != "" && os.Getenv(variable) != c.value {
			env.Note("warning: %s is set, and wins over the file", variable)
		}
	}
	return nil
}

func reloadOrStart(ctx context.Context, env *cmdutil.Env) error {
	if running, err := env.Reload(ctx); running || err != nil {
		return err
	}
	c, err := cmdutil.NewControl()
	if err != nil {
		return err
	}
	started, err := c.Start(ctx)
	if err == nil {
		env.Note("%s", started.Text)
	}
	return err
}

// awaitLink waits until the daemon has connected, or knows why it cannot.
func awaitLink(ctx context.Context, env *cmdutil.Env) (LinkReport, error) {
	for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(20 * time.Millisecond) {
		report, err := GatherLink(ctx, env)
		if err != nil || !report.Linked || report.Connected || report.Problem != "" || time.Now().After(deadline) {
			return report, err
		}
	}
}
