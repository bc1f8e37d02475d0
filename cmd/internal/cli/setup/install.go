// Package setup has the commands that install agent-mail, configure it and check it.
// It may import anything but compat and the package above it.
package setup

import (
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"agentmail/cmd/internal/cli/cmdutil"
	"agentmail/configs"
	"agentmail/hooks"
	"agentmail/installer"
	"agentmail/integrations/harness"
)

// Commands are those of this group.
func Commands(env *cmdutil.Env) []*cobra.Command {
	return []*cobra.Command{
		installCommand(env), uninstallCommand(env), hooksCommand(env), doctorCommand(env), configCommand(env), tokenCommand(env),
		importCommand(env), instructionsCommand(env),
	}
}

type installOptions struct {
	setupOptions
	noService, noHooks, noApprove, statusLine, audit, printOnly, aliases, migrate bool
}

func installCommand(env *cmdutil.Env) *cobra.Command {
	var o installOptions
	cmd := &cobra.Command{
		Use:   "install",
		Short: "Set up every harness that you have, and start the daemon",
		Long: "Add agent-mail's MCP server, tool approvals and hooks to each harness whose config directory exists, and\n" +
			"start the daemon as a user service. Running it again repairs our entries and restarts the daemon;\n" +
			"repeat any --no- flag, or what it left out is added.",
		Example: "  agent-mail install --dry-run\n  agent-mail install --status-line",
		Args:    cmdutil.NoArguments,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := o.check(cmd); err != nil {
				return err
			}
			if o.printOnly {
				return printServerEntry(env, o.serverName, o.toolSet)
			}
			return install(env, cmd, o)
		},
	}
	setupFlags(env, cmd, &o.setupOptions)
	o.dryRunFlag(cmd)
	f := cmd.Flags()
	f.BoolVar(&o.noService, "no-service", false, "do not install or start the daemon")
	f.BoolVar(&o.noHooks, "no-hooks", false, "add no hooks; agents then see mail only when they check, and no edit is guarded")
	f.BoolVar(&o.noApprove, "no-approve", false, "do not approve our tools for you")
	f.BoolVar(&o.statusLine, "status-line", false, "show name and unread mail in the status line, beside yours")
	f.BoolVar(&o.audit, "native-audit", false, "also record the messages that Claude Code's sessions send each other natively")
	f.BoolVar(&o.printOnly, "print", false, "print the MCP entry for any other client, and change nothing")
	f.BoolVar(&o.aliases, "aliases", false, "link "+strings.Join(env.Aliases, " and ")+" beside the binary")
	f.BoolVar(&o.migrate, "migrate", false, "replace the session bus (osteele/agent-mail), and import its mail")
	f.Uint16("port", 0, "the daemon's HTTP port, which is saved in the settings")
	f.StringVar(&o.serverName, "server-name", "", "the name of the MCP entry (default: as before, or "+harness.ServerName+")")
	f.StringVar(&o.toolSet, "tools", "", "the tool set: "+strings.Join(env.Tools().Names(), ", ")+" (default: the one chosen before, session if the session bus is found, or core)")
	for _, h := range env.Harnesses {
		f.BoolVar(o.replace[h.Traits().Name], "replace-"+h.Traits().Name, false, "overwrite an agent-mail entry in "+h.Traits().Title+" that is not ours")
	}
	return cmd
}

func (o installOptions) check(cmd *cobra.Command) error {
	switch {
	case o.printOnly && o.migrate:
		return cmdutil.UsageError(cmd, "--print changes nothing, so it cannot go with --migrate")
	case o.printOnly && o.isPartial():
		return cmdutil.UsageError(cmd, "--print is for other clients; --dry-run shows a harness's entries")
	case cmd.Flags().Changed("server-name") && !regexp.MustCompile(`^[A-Za-z][\w-]{0,26}$`).MatchString(o.serverName):
		// A longer one would take some tools' names past what models accept.
		return cmdutil.UsageError(cmd, "--server-name must be a letter, then up to 26 letters, digits, - and _")
	}
	return nil
}

func (o installOptions) choice() installer.Choice {
	choice := installer.Choice{Add: []harness.Part{harness.Server}, Migrate: o.migrate}
	for part, wanted := range map[harness.Part]bool{
		harness.Hooks: !o.noHooks, harness.Approval: !o.noApprove, harness.StatusLine: o.statusLine, harness.Audit: o.audit,
	} {
		if wanted {
			choice.Add = append(choice.Add, part)
		}
	}
	return choice
}

func install(env *cmdutil.Env, cmd *cobra.Command, o installOptions) error {
	ctx := cmd.Context()
	in, selected, err := o.installer()
	if err != nil {
		return err
	}
	c, err := cmdutil.NewControl()
	if err != nil {
		return err
	}
	http, err := planHTTP(cmd, c.Paths, in.HTTPClients(selected))
	if err != nil {
		return err
	}
	report, err := o.apply(ctx, o.choice())
	if err != nil {
		return err
	}
	report.fail(writeTemplate(c, report))
	report.fail(http.save(c.Paths, report))
	if o.migrate {
		report.fail(migrateMail(ctx, env, report))
	}
	noteBus(ctx, env, in, o.migrate, report) // before our daemon can take the port
	switch {
	case configs.IsRemote():
		report.other("Daemon: elsewhere, so there is no service here, and mail wakes no idle session", "")
		report.Steps = append(report.Steps, "start every harness with "+configs.URLVariable+" and the token set too, or it will use a store here")
	case !o.noService:
		report.fail(installDaemon(ctx, c, report))
	case len(http.settings) > 0 && !o.dryRun:
		_, err := env.Reload(ctx)
		report.fail(err)
	}
	moved, err := in.FollowBinary(hooks.CommitRefused)
	report.fail(err)
	for _, change := range moved {
		report.other("Repaired: "+change.File, change.Diff)
	}
	if o.aliases {
		linkAliases(env.Aliases, in, report)
	}
	switch loaded, err := configs.Load(c.Paths.Config); {
	case configs.IsRemote(): // both notes are of the daemon's settings
	case err == nil && !o.noHooks:
		report.other(wakingNote(loaded.Settings, o.noService), "")
		report.other(guardNote(loaded.Settings), "")
	case o.noService || o.dryRun: // otherwise starting the daemon has reported it
		report.fail(err)
	}
	for _, variable := range c.Service.Env {
		if strings.HasPrefix(variable, "AGENT_MAIL_") {
			report.Steps = append(report.Steps, "start every harness with "+variable+" set too, or it will use another store")
		}
	}
	if slices.ContainsFunc(report.Harnesses, func(h installer.Report) bool { return len(h.Changes) > 0 }) {
		report.Steps = append(report.Steps, "run 'agent-mail doctor' to check that it all works")
	}
	return finish(env, report)
}

// wakingNote is said at every install, because a wake spends the user's tokens
// while they are away.
func wakingNote(s configs.Settings, noService bool) string {
	if s.Wake == "off" {
		return "Waking: off; 'agent-mail config set wake direct' turns it on"
	}
	when := ""
	if noService {
		when = " while the daemon runs"
	}
	return "Waking: on" + when + ", so mail starts a turn in an idle session; 'agent-mail config set wake off' turns it off"
}

// guardNote is said at every install, because the guard can stop an agent's edit.
func guardNote(s configs.Settings) string {
	state := map[string]string{
		"deny": "on, so an edit of a file that another agent has claimed is denied", "warn": "on, but only warns", "off": "off",
	}[s.EditGuard]
	return "Edit guard: " + state + "; 'agent-mail config set edit_guard deny|warn|off' changes it"
}

func uninstallCommand(env *cmdutil.Env) *cobra.Command {
	var o setupOptions
	cmd := &cobra.Command{
		Use:     "uninstall",
		Short:   "Take our entries out again and stop the daemon, keeping the mail",
		Long:    "Take our entries out of the harnesses' files, and remove the service, aliases and commit guards.\nWith a harness named or left out, those stay.",
		Example: "  agent-mail uninstall --dry-run",
		Args:    cmdutil.NoArguments,
		RunE: func(cmd *cobra.Command, _ []string) error {
			report, err := o.apply(cmd.Context(), installer.Choice{Remove: harness.AllParts()})
			if err != nil {
				return err
			}
			c, err := cmdutil.NewControl()
			if err != nil {
				return err
			}
			if !o.isPartial() {
				report.fail(uninstallDaemon(cmd.Context(), c, report))
				report.fail(o.unlinkAliases(report))
				report.fail(removeCommitGuards(c.Paths, report))
			}
			report.other("Mail: kept in "+c.Paths.Database, "")
			return finish(env, report)
		},
	}
	o.dryRunFlag(cmd)
	return setupFlags(env, cmd, &o)
}
