package cmdutil

import (
	"context"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"agentmail/configs"
	"agentmail/daemon/api"
)

// DurationFlag takes 90, 90s or 1h30m. Its value is nil until it is set.
type DurationFlag struct{ Value *time.Duration }

func (*DurationFlag) Type() string { return "time" }

func (f *DurationFlag) String() string {
	if f.Value == nil {
		return ""
	}
	return f.Value.String()
}

func (f *DurationFlag) Set(text string) error {
	d, err := configs.ParseDuration(text)
	f.Value = &d
	return err
}

// An idFlag takes a message's id.
type idFlag struct {
	store api.Service
	id    *int64
}

// MessageID is the value of a flag that takes a message's id.
func (env *Env) MessageID(id *int64) pflag.Value { return idFlag{env, id} }

func (idFlag) Type() string   { return "id" }
func (idFlag) String() string { return "" }

func (f idFlag) Set(text string) (err error) {
	*f.id, err = api.OfMessage.ID(context.Background(), f.store, text)
	return err
}

// SpanFlag is a [DurationFlag] for which zero means the default.
type SpanFlag time.Duration

func (*SpanFlag) Type() string   { return "time" }
func (*SpanFlag) String() string { return "" }

func (f *SpanFlag) Set(text string) error {
	var given DurationFlag
	err := given.Set(text)
	*f = SpanFlag(*given.Value)
	return err
}

// TakesID makes a command take one id, as its argument or as --id.
func (env *Env) TakesID(cmd *cobra.Command, kind api.RecordKind, id *int64) {
	flagged := cmd.Flags().String("id", "", "the id, in place of the argument")
	cmd.Args = func(cmd *cobra.Command, args []string) (err error) {
		if *flagged != "" {
			args = append([]string{*flagged}, args...)
		}
		if len(args) != 1 {
			return UsageError(cmd, "give one id")
		}
		*id, err = kind.ID(context.Background(), env, args[0])
		if api.Is(err, api.InvalidArgument) {
			return UsageError(cmd, "%q is not an id, the number that starts a line of 'agent-mail coordination list'", args[0])
		}
		return err
	}
}

// ProductFlag lets a command that lists take a product in place of --project or --all, which it must have by now.
func (env *Env) ProductFlag(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().StringVar(&env.Product, "product", "", "every project of this product")
	inner := cmd.Args
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		for _, other := range []string{"project", "all"} {
			if cmd.Flags().Changed("product") && cmd.Flags().Changed(other) {
				return UsageError(cmd, "--product cannot go with --%s", other)
			}
		}
		return inner(cmd, args)
	}
	return cmd
}
