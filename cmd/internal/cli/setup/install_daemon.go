package setup

import (
	"context"
	"fmt"
	"os"
	"strings"

	"agentmail/cmd/internal/cli/cmdutil"
	"agentmail/configs"
	"agentmail/installer"
	"agentmail/installer/service"
)

// This file holds the daemon's share of install and uninstall: its settings and its service.

func writeTemplate(c cmdutil.Control, report *setupReport) error {
	if _, err := os.Lstat(c.Paths.Config); err == nil {
		return nil
	}
	if !report.DryRun {
		if err := installer.WriteTemplate(c.Paths.Config); err != nil {
			return err
		}
	}
	report.other("Settings: a commented template in "+c.Paths.Config, installer.Diff(c.Paths.Config, nil, new(configs.Template())))
	return nil
}

// installDaemon has a fresh daemon running, under the service manager if there is one.
func installDaemon(ctx context.Context, c cmdutil.Control, report *setupReport) error {
	if !c.Service.Available(ctx) {
		report.other(fmt.Sprintf("Service: there is no %s user manager here, so the daemon runs detached", service.Manager()), "")
		report.Steps = append(report.Steps, "run 'agent-mail start' after a reboot; mail works without the daemon too")
	} else if err := installService(c, report); err != nil {
		report.fail(fmt.Errorf("%w; the daemon runs detached instead", err))
	}
	if report.DryRun {
		return nil
	}
	started, err := c.Restart(ctx)
	if err == nil {
		report.other("Daemon: "+strings.TrimPrefix(started.Text[strings.LastIndex(started.Text, "\n")+1:], "daemon "), "")
	}
	return err
}

func installService(c cmdutil.Control, report *setupReport) error {
	file := c.Service.File()
	if c.Service.Foreign() {
		return fmt.Errorf("%s is not this store's service and was left (remove it and run this again, or use --no-service)", file)
	}
	var was *string
	if c.Service.Installed() {
		was = new(c.Service.Existing())
	}
	if !report.DryRun {
		if err := c.Service.Install(); err != nil {
			return err
		}
	}
	report.other(fmt.Sprintf("Service: %s starts the daemon at login (%s)", service.Manager(), file), installer.Diff(file, was, new(c.Service.Definition())))
	return nil
}

func uninstallDaemon(ctx context.Context, c cmdutil.Control, report *setupReport) error {
	if !report.DryRun {
		stopped, err := c.Stop(ctx)
		if err != nil {
			return err
		}
		report.other("Daemon: "+strings.TrimPrefix(stopped.Text, "daemon "), "")
	}
	if err := removeService(ctx, c, report); err != nil {
		return err
	}
	return removeTemplate(c, report)
}

func removeService(ctx context.Context, c cmdutil.Control, report *setupReport) (err error) {
	file, was := c.Service.File(), c.Service.Existing()
	switch {
	case !c.Service.Installed():
		return nil
	case report.DryRun:
	case c.Service.Available(ctx):
		err = c.Service.Uninstall()
	default:
		err = c.Service.Forget()
	}
	if err == nil && !report.DryRun {
		err = configs.SaveNetwork(c.Paths, nil)
	}
	if err == nil {
		report.other("Service: removed "+file, installer.Diff(file, &was, nil))
	}
	return err
}

func removeTemplate(c cmdutil.Control, report *setupReport) error {
	if !installer.IsTemplate(c.Paths.Config) {
		return nil
	}
	if !report.DryRun {
		if err := installer.RemoveTemplate(c.Paths.Config); err != nil {
			return err
		}
	}
	report.other("Settings: removed the unchanged template "+c.Paths.Config, installer.Diff(c.Paths.Config, new(configs.Template()), nil))
	return nil
}
