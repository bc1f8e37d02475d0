package setup

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"agentmail/cmd/internal/cli/cmdutil"
	"agentmail/configs"
	"agentmail/daemon/api/render"
	"agentmail/installer"
)

func configCommand(env *cmdutil.Env) *cobra.Command {
	with := func(run func(*cmdutil.Env, *cobra.Command, []string) error) func(*cobra.Command, []string) error {
		return func(cmd *cobra.Command, args []string) error { return run(env, cmd, args) }
	}
	cmd := &cobra.Command{
		Use: "config", Short: "Show, check and change the settings", Args: cmdutil.NoArguments, RunE: with(showConfig),
		Example: "  agent-mail config\n  agent-mail config set inbound_policy hold",
	}
	env.JSONFlag(cmd)
	for _, sub := range []*cobra.Command{
		{
			Use: "show", Short: "Print every setting and where it comes from",
			Example: "  agent-mail config show", Args: cmdutil.NoArguments, RunE: with(showConfig),
		},
		{Use: "get KEY", Short: "Print one setting", Example: "  agent-mail config get hook_timeout", Args: cmdutil.Arguments(1, 1), RunE: with(getConfig)},
		{
			Use: "set KEY VALUE", Short: "Change one setting in the file, and reload the daemon",
			Example: "  agent-mail config set hook_timeout 2s", Args: cmdutil.Arguments(2, 2), RunE: with(SetConfig),
		},
		{
			Use: "path", Short: "Print the settings file's path; with --json, every file's", Example: "  agent-mail config path", Args: cmdutil.NoArguments,
			RunE: func(*cobra.Command, []string) error {
				paths, err := cmdutil.Locate()
				if err != nil {
					return err
				}
				return env.Print(paths, paths.Config)
			},
		},
		{
			Use: "template", Short: "Print a commented settings file", Example: "  agent-mail config template", Args: cmdutil.NoArguments,
			RunE: func(*cobra.Command, []string) error {
				return env.Print(struct {
					Template string `json:"template"`
				}{configs.Template()}, strings.TrimSuffix(configs.Template(), "\n"))
			},
		},
		slackManifestCommand(env),
	} {
		env.JSONFlag(sub)
		cmd.AddCommand(sub)
	}
	return cmd
}

func showConfig(env *cmdutil.Env, _ *cobra.Command, _ []string) error {
	loaded, err := env.LoadConfig()
	if err != nil {
		return err
	}
	return env.Print(struct {
		Settings []configs.Value `json:"settings"`
	}{loaded.Values}, render.Lines(loaded.Values, "", func(v configs.Value) string {
		return fmt.Sprintf("%-50s # %s", v.Key+" = "+configs.Literal(v.Value), v.Source)
	}))
}

func getConfig(env *cmdutil.Env, _ *cobra.Command, args []string) error {
	key, err := configs.Find(args[0])
	if err != nil {
		return err
	}
	loaded, err := env.LoadConfig()
	if err != nil {
		return err
	}
	value := loaded.Value(key)
	return env.Print(value, value.Value)
}

// SetConfig saves the setting that args name, and reloads the daemon.
func SetConfig(env *cmdutil.Env, cmd *cobra.Command, args []string) error {
	key, err := configs.Find(args[0])
	if err != nil {
		return err
	}
	paths, err := cmdutil.Locate()
	if err != nil {
		return err
	}
	if err := installer.SetSetting(paths.Config, key, args[1]); err != nil {
		return err
	}
	for _, variable := range key.Variables() {
		if os.Getenv(variable) != "" {
			env.Note("warning: %s is set, and wins over the file", variable)
		}
	}
	if _, err := env.Reload(cmd.Context()); err != nil {
		return err
	}
	loaded, _ := configs.Load(paths.Config) // another setting may still be waiting to be corrected
	if key.Name == "dashboard" {
		_ = os.Remove(paths.DashboardOpened()) // 'dashboard --open' may have turned it on regardless
	}
	return env.Print(loaded.Value(key), fmt.Sprintf("set %s in %s", key.Name, paths.Config))
}

func slackManifestCommand(env *cmdutil.Env) *cobra.Command {
	return &cobra.Command{
		Use: "slack-manifest", Short: "Print the manifest to create the Slack app from",
		Example: "  agent-mail config slack-manifest", Args: cmdutil.NoArguments,
		RunE: func(*cobra.Command, []string) error {
			return env.Print(json.RawMessage(configs.SlackManifest), strings.TrimSpace(configs.SlackManifest))
		},
	}
}
