package setup

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"agentmail/cmd/internal/cli/cmdutil"
	"agentmail/daemon/api"
	"agentmail/daemon/web"
)

func tokenCommand(env *cmdutil.Env) *cobra.Command {
	var rotate bool
	cmd := &cobra.Command{
		Use:     "token",
		Short:   "Print the bearer token for the HTTP API",
		Example: `  curl -H "Authorization: Bearer $(agent-mail token)" http://127.0.0.1:8377/registry`,
		Args:    cmdutil.NoArguments,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := cmdutil.OnDaemonsMachine(cmd); err != nil {
				return err
			}
			token, err := currentToken(cmd.Context(), env)
			if rotate && token.Chosen {
				return errors.New("the token is your own, so it was not rotated; change http_token, or its variable, instead")
			}
			if rotate && env.Client != nil {
				if err = web.RotateToken(env.Client.Paths); err == nil {
					token, err = currentToken(cmd.Context(), env)
				}
			}
			if err != nil {
				return err
			}
			return env.Print(token, token.Token)
		},
	}
	cmd.Flags().BoolVar(&rotate, "rotate", false, "replace it, which also signs every browser out")
	env.JSONFlag(cmd)
	return cmd
}

// currentToken asks the daemon first, since its environment may set one that ours does not.
func currentToken(ctx context.Context, env *cmdutil.Env) (api.Token, error) {
	store, err := env.Connect()
	if err != nil {
		return api.Token{}, err
	}
	if token, err := api.GetToken.Call(ctx, store.Daemon(), api.Caller{}, api.None{}); err == nil {
		return token, nil
	}
	loaded, err := env.LoadConfig()
	if err == nil {
		err = os.MkdirAll(filepath.Dir(store.Paths.Token()), 0o700)
	}
	if err != nil {
		return api.Token{}, err
	}
	return web.LoadToken(store.Paths, loaded.Settings)
}
