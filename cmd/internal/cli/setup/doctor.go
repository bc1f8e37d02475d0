package setup

import (
	"cmp"
	"context"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"agentmail/cmd/internal/cli/cmdutil"
	"agentmail/cmd/internal/cli/storage"
	"agentmail/daemon"
	"agentmail/daemon/api"
	"agentmail/daemon/data"
	"agentmail/installer"
	"agentmail/installer/doctor"
)

func doctorCommand(env *cmdutil.Env) *cobra.Command {
	command := func(name, example string) *cobra.Command {
		var o setupOptions
		var verbose, testAlert bool
		cmd := &cobra.Command{
			Use:   name,
			Short: "Prove that mail reaches each harness, and name the fix where it does not",
			Long: "Check the settings, the store and its data, the service and the daemon. For each harness that you have,\n" +
				"read its files, shake hands with the MCP server that they name, and have their hooks announce a probe\n" +
				"message in a throw-away store.\n" +
				"It exits 1 if a check fails; a note is no failure.",
			Example: example,
			Args:    cmdutil.NoArguments,
			RunE: func(cmd *cobra.Command, args []string) error {
				env.Project = strings.Join(args, "")
				return runDoctor(cmd.Context(), env, &o, verbose, testAlert)
			},
		}
		cmd.Flags().BoolVarP(&verbose, "verbose", "v", false, "also list our files, and the settings that you chose")
		cmd.Flags().BoolVar(&testAlert, "test-alert", false, "also have the daemon send you an alert")
		return setupFlags(env, cmd, &o)
	}
	cmd := command("doctor", "  agent-mail doctor\n  agent-mail doctor --codex --json")
	check := command("check [PROJECT]", "  agent-mail doctor check\n  agent-mail doctor check --verbose ~/code/app")
	check.Args = cmdutil.Arguments(0, 1)
	cmd.AddCommand(check, storage.RepairCommand(env))
	return cmd
}

func runDoctor(ctx context.Context, env *cmdutil.Env, o *setupOptions, verbose, testAlert bool) error {
	in, selected, err := o.installer()
	if err != nil {
		return err
	}
	c, err := cmdutil.NewControl()
	if err != nil {
		return err
	}
	if err := env.Confinement(c.Paths); err != nil {
		return err // every finding would be the sandbox's doing
	}
	d := doctor.Doctor{Version: env.Version, Paths: c.Paths, Service: c.Service, Project: env.ProjectRef(), Verbose: verbose, TestAlert: testAlert}
	if d.Store, err = env.Hurried(3 * time.Second); err != nil {
		return err
	}
	d.Daemon, d.Remote = env.Client.Daemon(), env.Client.URL
	if testAlert && d.Remote != "" {
		return api.Errorf(api.InvalidArgument, "the daemon is on another machine; run 'agent-mail doctor --test-alert' there")
	}
	if d.Remote == "" {
		store := data.Open(c.Paths.Database)
		defer store.Close()
		d.ExamineData = func(ctx context.Context) ([]api.StoreCheck, error) { return storage.ExamineData(ctx, env, store) }
	}
	_, d.Running, _ = daemon.Holder(c.Paths.Lock) // the store's check reports a directory that cannot be read
	if d.Dir, err = os.Getwd(); err != nil {
		return err
	}
	d.Dir = cmp.Or(d.Project.Place.Checkout, d.Dir)
	if hook, _, err := GitHook(ctx, d.Dir); err == nil {
		d.CommitGuard, _ = hook.Inspect() // 'hooks status' reports a hook that cannot be read
	}
	var patients []doctor.Patient
	for _, h := range selected {
		patients = append(patients, doctor.Patient{Harness: h, Installer: o.keepingChoices(in, h, installer.Choice{})})
	}

	// An interrupted run still ends its probes and removes their stores.
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	if cmdutil.IsTerminal(env.Errs) {
		env.Note("checking, which can take a few seconds")
	}
	report := d.Examine(ctx, patients)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if err := env.Print(report, report.Text()); err != nil || report.Healthy {
		return err
	}
	return cmdutil.ErrReported
}
