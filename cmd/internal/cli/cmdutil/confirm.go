package cmdutil

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"agentmail/daemon/api/render"
)

// YesFlag adds --yes.
func YesFlag(cmd *cobra.Command, yes *bool) {
	cmd.Flags().BoolVarP(yes, "yes", "y", false, "do not ask")
}

// Confirm asks the person. With no terminal there is nobody to ask, so it names the flag that answers.
func (env *Env) Confirm(ctx context.Context, question string) (bool, error) {
	if !IsTerminal(env.In) {
		return false, errors.New("nothing was changed, because this needs your agreement; add --yes")
	}
	fmt.Fprint(env.Errs, render.Line(question)+" [y/N] ")
	typed := make(chan string, 1)
	go func() {
		if answer, err := bufio.NewReader(env.In).ReadString('\n'); err == nil {
			typed <- answer
		}
		close(typed)
	}()
	select {
	case answer, given := <-typed:
		if given {
			return strings.HasPrefix(strings.ToLower(strings.TrimSpace(answer)), "y"), nil
		}
	case <-ctx.Done():
	}
	return false, errDeclined
}

var errDeclined = errors.New("nothing was changed")

// Agree is [Env.Confirm] for a command that goes no further on a no.
func (env *Env) Agree(ctx context.Context, given bool, question string) error {
	if given {
		return nil
	}
	yes, err := env.Confirm(ctx, question)
	if !yes {
		return cmp.Or(err, errDeclined)
	}
	return nil
}
