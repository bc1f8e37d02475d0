package agents

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"agentmail/cmd/internal/cli/cmdutil"
	"agentmail/configs"
	"agentmail/daemon/api"
	"agentmail/daemon/api/render"
	"agentmail/integrations/nats"
)

// unlinked is the result of 'machines unlink'.
type unlinked struct {
	Machine string `json:"machine"`
	// Removed is true if it is off the server, and Last if that is now rid of our stream and buckets.
	Removed bool `json:"removed"`
	Last    bool `json:"last"`
}

func (u unlinked) text() string {
	switch {
	case u.Last:
		return fmt.Sprintf("unlinked %s; it was the last machine, so the stream and buckets are deleted", u.Machine)
	case !u.Removed:
		return fmt.Sprintf(
			"unlinked %s, but not at the server; if it is still listed there, run 'agent-mail machines unlink %[1]s' on another machine", u.Machine)
	}
	return "unlinked " + u.Machine
}

func unlinkMachineCommand(env *cmdutil.Env) *cobra.Command {
	var force bool
	cmd := &cobra.Command{
		Use: "unlink [NAME]", Short: "Take this machine off the link, or another that is gone for good",
		Long:    "Take a machine's name, leases and waiting mail off the server. For this machine, also clear the settings.\nMail that has arrived stays.",
		Example: "  agent-mail machines unlink\n  agent-mail machines unlink old-laptop --force",
		Args:    cmdutil.Arguments(0, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := cmdutil.OnDaemonsMachine(cmd); err != nil {
				return err
			}
			loaded, err := env.LoadConfig()
			if err != nil {
				return err
			}
			s := loaded.Settings
			if s.NATSURL == "" {
				return errors.New("this machine is not linked; 'agent-mail machines link URL' links it")
			}
			done := unlinked{Machine: s.Machine()}
			if len(args) == 1 {
				done.Machine = strings.ToLower(args[0])
			}
			if err := unlink(cmd.Context(), env, s, &done, force); err != nil {
				return err
			}
			return env.Print(done, done.text())
		},
	}
	cmd.Flags().BoolVar(&force, "force", false, "go on even if mail is still on its way, or the server cannot be reached")
	env.JSONFlag(cmd)
	return cmd
}

func unlink(ctx context.Context, env *cmdutil.Env, s configs.Settings, done *unlinked, force bool) error {
	self := done.Machine == s.Machine()
	report, err := GatherLink(ctx, env)
	if err != nil {
		return err
	}
	var member nats.Member
	server, err := nats.Connect(ctx, s, env.Client)
	if err == nil {
		defer server.Close()
		if configs.IsMachineName(done.Machine) {
			member, err = server.Member(ctx, env.Client, done.Machine)
		}
	}
	switch {
	case err != nil && self && !force:
		return fmt.Errorf("%w; or give --force to unlink without the server", err)
	case err != nil && !self:
		return err
	case !self && !member.Known && !report.has(done.Machine):
		return fmt.Errorf("no machine is linked as %.40q; 'agent-mail machines list' shows them", done.Machine)
	}
	if err := report.checkUnlink(done.Machine, member); err != nil && (!force || errors.Is(err, errStillReporting)) {
		return err
	}

	if self {
		if err := dropLink(ctx, env, s); err != nil {
			return err
		}
	}
	if err == nil && (!self || member.Ours) {
		done.Last, err = server.Remove(ctx, done.Machine)
		done.Removed = err == nil
		return err
	}
	return nil
}

func (r LinkReport) has(machine string) bool {
	for _, m := range r.Machines {
		if m.Name == machine {
			return true
		}
	}
	return false
}

var errStillReporting = errors.New("is still reporting, and would link itself again; run 'agent-mail machines unlink' there")

// checkUnlink refuses to drop mail that is on its way to or from a machine.
func (r LinkReport) checkUnlink(machine string, member nats.Member) error {
	const orForce = "wait until 'agent-mail machines list' shows no backlog, or give --force, which tells the senders"
	for _, m := range r.Machines {
		switch {
		case m.Name == machine && m.Reporting:
			return fmt.Errorf("%s %w", machine, errStillReporting)
		case m.Unconfirmed > 0 && (m.Name == machine || r.Machine == machine):
			return fmt.Errorf("%s for %s may not have arrived; %s", render.Count(m.Unconfirmed, "message"), m.Name, orForce)
		}
	}
	if member.Waiting > 0 && (machine != r.Machine || member.Ours) {
		return fmt.Errorf("mail or receipts for %s wait at the server; let its daemon fetch them, or give --force, which tells the senders", machine)
	}
	return nil
}

// dropLink clears the settings first, so that the daemon does not join again.
func dropLink(ctx context.Context, env *cmdutil.Env, s configs.Settings) error {
	choices := []choice{{"nats_url", ""}}
	for setting, value := range map[string]string{"nats_token": s.NATSToken, "nats_creds": s.NATSCreds, "nats_ca": s.NATSCA, "nats_cert": s.NATSCert, "nats_key": s.NATSKey} {
		if value != "" {
			choices = append(choices, choice{setting, ""})
		}
	}
	if err := saveChoices(env, choices); err != nil {
		return err
	}
	if _, err := env.Reload(ctx); err != nil {
		return err
	}
	_, err := api.Unlink.Call(ctx, env.Client, api.Caller{}, api.None{})
	return err
}
