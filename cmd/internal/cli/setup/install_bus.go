package setup

import (
	"context"
	"fmt"
	"os"
	"slices"

	"agentmail/cmd/internal/cli/cmdutil"
	"agentmail/installer"
)

// This file holds what install does about the session bus (osteele/agent-mail).

func migrateMail(ctx context.Context, env *cmdutil.Env, report *setupReport) error {
	dir := installer.BusFolder(os.Getenv("HOME"))
	if !env.Predecessor.Holds(dir) {
		report.other("Import: the session bus has no mail in "+dir+"; 'agent-mail import DIR' takes a copy from elsewhere", "")
		return nil
	}
	done, err := importFrom(ctx, env, dir, report.DryRun)
	if err != nil {
		return fmt.Errorf("the session bus's mail was not all imported (%w); run 'agent-mail import'", err)
	}
	report.other("Import: "+done.summary(), "")
	report.other("Old scripts: commands, flags, routes and old ids still work, but\n"+
		"  new ids are short integers, a project is a whole git repository, and an unknown flag is an error;\n"+
		"  HTTP reads need 'agent-mail token' (or http_auth = local), and mail posted without it wakes nobody;\n"+
		"  a script's claim lasts a day, and nothing more is written to the session bus's files.\n"+
		"  docs/migrating.md lists the differences", "")
	report.Steps = append(report.Steps, "run 'agent-mail import' again once the last old session has ended, for what it sends until then")
	return nil
}

// noteBus says what is left of the session bus, now that the harnesses' files have been edited.
func noteBus(ctx context.Context, env *cmdutil.Env, in installer.Installer, migrating bool, report *setupReport) {
	var traces []installer.Trace
	changed := false
	for _, h := range env.Harnesses {
		i := slices.IndexFunc(report.Harnesses, func(r installer.Report) bool { return r.Harness == h.Traits().Name })
		changed = changed || (i >= 0 && len(report.Harnesses[i].Changes) > 0)
		if wouldBeGone := migrating && report.DryRun && i >= 0; !wouldBeGone {
			traces = append(traces, in.BusEntries(h)...)
		}
	}
	home := os.Getenv("HOME")
	traces = append(traces, installer.BusPrograms(ctx, home, cmdutil.CurrentSettings().Port)...)
	if len(traces) == 0 {
		if dir := installer.BusFolder(home); changed && !migrating && env.Predecessor.Holds(dir) {
			report.other("Session bus: 'agent-mail import' brings over its mail from "+dir, "")
		}
		return
	}
	warning := "Warning: the session bus (osteele/agent-mail) is still in use, so mail would split between two stores:"
	for _, trace := range traces {
		warning += "\n  " + trace.What
		if !slices.Contains(report.Steps, trace.Fix) {
			report.Steps = append(report.Steps, trace.Fix)
		}
	}
	report.other(warning, "")
}
