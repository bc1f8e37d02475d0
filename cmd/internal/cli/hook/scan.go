package hook

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"agentmail/cmd/internal/cli/cmdutil"
	"agentmail/daemon/api"
	"agentmail/daemon/local"
)

// ScanCommand finishes a scan that outlasted its hook, and deletes old copies when that is due.
func ScanCommand(env *cmdutil.Env) *cobra.Command {
	return &cobra.Command{
		Use: "scan DIR", Short: "Bring the record of a checkout's uncommitted work up to date, for a hook that ran out of time", Hidden: true,
		Example: cmdutil.Example("hooks scan ."), Args: cmdutil.Arguments(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			place, err := local.Locate(args[0])
			if err != nil {
				return err
			}
			if _, err := env.Hurried(5 * time.Second); err != nil {
				return err
			}
			// Git may hang for good, and would then keep every later scan from starting.
			ctx, cancel := context.WithTimeout(cmd.Context(), 10*time.Minute)
			defer cancel()
			recorder := env.Recorder(api.Caller{Via: api.ViaInternal})
			return recorder.Copies.Alone(place.Checkout, func() error {
				v, err := recorder.CatchUp(ctx, api.Place(place), nil)
				if err == nil && v.TidyDue {
					_, err = recorder.Tidy(ctx, api.PruneChangesRequest{})
				}
				return err
			})
		},
	}
}
