package setup

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"agentmail/cmd/internal/cli/cmdutil"
	"agentmail/configs"
	"agentmail/installer"
	"agentmail/integrations/harness"
	"agentmail/integrations/mcp/core"
)

// setupOptions are the flags of the commands that edit harness configuration.
type setupOptions struct {
	cmdutil.Program
	dryRun     bool
	toolSet    string
	serverName string
	waiting    func(lock string)
	// Each holds one flag for each harness, by its name.
	only, without, replace map[string]*bool
}

func setupFlags(env *cmdutil.Env, cmd *cobra.Command, o *setupOptions) *cobra.Command {
	o.Program = env.Program
	o.only, o.without, o.replace = map[string]*bool{}, map[string]*bool{}, map[string]*bool{}
	for _, h := range env.Harnesses {
		name := h.Traits().Name
		o.only[name] = cmd.Flags().Bool(name, false, h.Traits().Title+" (default: every harness that you have)")
		o.without[name], o.replace[name] = cmd.Flags().Bool("no-"+name, false, "leave "+h.Traits().Title+" alone"), new(false)
	}
	o.waiting = func(lock string) { env.Note("waiting for the lock %s", lock) }
	env.JSONFlag(cmd)
	return cmd
}

func (o *setupOptions) dryRunFlag(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&o.dryRun, "dry-run", false, "print the changes as a diff, and make none")
}

func anySet(flags map[string]*bool) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(flags)), func(set *bool) bool { return *set })
}

// installer returns the installer, and the harnesses that the flags select.
func (o *setupOptions) installer() (installer.Installer, []harness.Harness, error) {
	c, err := cmdutil.NewControl()
	if err != nil {
		return installer.Installer{}, nil, err
	}
	if !filepath.IsAbs(os.Getenv("HOME")) {
		return installer.Installer{}, nil, errors.New("HOME is not set, so the harnesses' files cannot be found; set it")
	}
	in := installer.Installer{Journal: installer.JournalIn(c.Paths.State), DryRun: o.dryRun, Waiting: o.waiting}
	in.Installation = harness.Installation{Exe: c.Service.Exe, EntryName: o.serverName, ToolSet: o.toolSet, Variables: forwardedVariables(), Getenv: os.Getenv}
	if in.Approved, err = o.approvable(o.toolSet); err != nil {
		return in, nil, err
	}
	var selected []harness.Harness
	for _, name := range o.Harnesses.Names() {
		if h := o.Harnesses.Named(name); !*o.without[name] && (*o.only[name] || (!anySet(o.only) && in.Present(h))) {
			selected = append(selected, h)
		}
	}
	return in, selected, nil
}

// forwardedVariables are those that an MCP server needs to behave as the hooks
// do. Only their names are written.
func forwardedVariables() []string {
	variables := slices.Concat(configs.LocationVariables, configs.RemoteVariables())
	for _, key := range configs.Keys() {
		if key.InEngine {
			variables = append(variables, key.Variables()...)
		}
	}
	return variables
}

// isPartial reports whether the flags may leave some harness out.
func (o *setupOptions) isPartial() bool { return anySet(o.only) || anySet(o.without) }

// keepingChoices lets an earlier --tools or --server-name stand until another is given.
func (o *setupOptions) keepingChoices(in installer.Installer, h harness.Harness, choice installer.Choice) installer.Installer {
	name, set := in.InstalledServer(h)
	switch {
	case set != "":
	case choice.Migrate || len(in.BusEntries(h)) > 0: // afterwards, a migration could not tell the default from a choice
		set = o.Tools().OnStdio
	case name == "" || slices.Contains(choice.Add, harness.Server):
		set = core.SetName
	}
	in.EntryName = cmp.Or(in.EntryName, name)
	if in.ToolSet == "" {
		if approved, err := o.approvable(set); err == nil {
			in.ToolSet, in.Approved = set, approved
		}
	}
	return in
}

// apply makes one choice for every selected harness.
func (o *setupOptions) apply(ctx context.Context, choice installer.Choice) (*setupReport, error) {
	in, selected, err := o.installer()
	if err != nil {
		return nil, err
	}
	report := &setupReport{DryRun: o.dryRun, removing: len(choice.Remove) > 0, Harnesses: []installer.Report{}}
	for _, h := range selected {
		choice.Replace = *o.replace[h.Traits().Name]
		keeping := o.keepingChoices(in, h, choice)
		if name, set := in.InstalledServer(h); name != "" && set == "" && o.toolSet == "" && keeping.ToolSet == core.SetName {
			report.Steps = append(report.Steps, h.Traits().Title+" now gets the core tools; --tools session brings back leases, experiment numbers and muting")
		}
		done := keeping.Apply(ctx, h, choice)
		report.Harnesses = append(report.Harnesses, done)
		for _, line := range done.Bus {
			report.other("Session bus: "+line, "")
		}
	}
	report.conceal(in.HTTPClients(selected))
	if slices.Contains(choice.Remove, harness.Server) && !o.isPartial() {
		for _, file := range in.Strays(o.Harnesses) {
			report.Steps = append(report.Steps, file+" still has our entries; run this again with the variable that names its directory")
		}
	}
	if len(selected) == 0 && !report.removing {
		report.Steps = append(report.Steps,
			"no harness has a config directory here; start one once and run this again, or name it: --"+strings.Join(o.Harnesses.Names(), ", --"))
	}
	return report, nil
}

// approvable lists the tools of a set that install may approve for the user.
func (o *setupOptions) approvable(name string) ([]string, error) {
	catalog := o.Tools()
	set, err := catalog.Named(cmp.Or(name, catalog.OnStdio))
	return set.Approvable(), err
}
