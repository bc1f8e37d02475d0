package doctor

import (
	"cmp"
	"context"
	"os"
	"slices"

	"github.com/tidwall/gjson"

	"agentmail/configs"
	"agentmail/daemon/api"
	"agentmail/daemon/api/render"
	"agentmail/installer"
	"agentmail/integrations/harness"
)

func (d Doctor) examineHarness(ctx context.Context, p Patient, sessions []api.Agent) []harness.Finding {
	entries, faults := p.Entries(p.Harness)
	if faults != nil {
		return faults // anything else would only follow from them
	}
	if !slices.ContainsFunc(entries, func(e installer.Entry) bool { return e.Found != nil || e.Foreign || e.Unwanted }) {
		fix := reinstall + ", or leave it out of this report with --no-" + p.Harness.Traits().Name
		return []harness.Finding{harness.Failed("installed", fix, "it has a config directory, but no entry of ours")}
	}
	// Entries that agree on another copy of our binary are as good as ones that name this.
	if servers := p.commands(entries, harness.Server); servers != nil && checkProgram(servers[0].Program) == nil {
		p.Exe = servers[0].Program
	}
	findings := slices.Concat(d.server(ctx, p, entries), approvals(entries), d.hooks(ctx, p, entries))

	exam := harness.Examination{Installation: p.Installation, Dir: d.Dir, Agents: sessions}
	if diagnoser, ok := p.Harness.(harness.Diagnoser); ok {
		ctx, cancel := context.WithTimeout(ctx, patience)
		defer cancel()
		findings = append(findings, diagnoser.Diagnose(ctx, exam)...)
	}
	if channel := p.Harness.Traits().Channel; channel != nil {
		findings = append(findings, channel.Report(exam)...)
	}
	for _, agent := range sessions {
		if agent.Session.Stopped {
			findings = append(findings, harness.Noted("waking", "prompt it, or raise wake_budget", "%s has used up its wakes", agent.Name))
		}
	}
	return findings
}

func inPart(entries []installer.Entry, part harness.Part) []installer.Entry {
	return slices.DeleteFunc(slices.Clone(entries), func(e installer.Entry) bool { return e.Part != part })
}

// commands lists what the harness runs for a part, each once.
func (p Patient) commands(entries []installer.Entry, part harness.Part) (commands []harness.Command) {
	var found []gjson.Result
	for _, entry := range inPart(entries, part) {
		if !entry.Supporting {
			found = append(found, entry.Found...)
		}
	}
	// A plugin supplies the entries that we would write, with the binary from PATH.
	fromPath := p.Installation
	fromPath.Exe = harness.ServerName
	for _, edit := range p.Harness.Setup(fromPath).Edits {
		if entry := gjson.Parse(edit.Value); edit.Part == part && edit.Unwanted {
			if edit.Handlers != "" {
				entry = entry.Get(edit.Handlers + ".0")
			}
			found = append(found, entry)
		}
	}
	for _, entry := range found {
		command := harness.CommandOf(p.Harness, part, entry)
		if !slices.ContainsFunc(commands, func(c harness.Command) bool {
			return c.Program == command.Program && slices.Equal(c.Argv, command.Argv)
		}) {
			commands = append(commands, command)
		}
	}
	return commands
}

// unfit says why a part's entries are not worth running, if they are not.
func (p Patient) unfit(ctx context.Context, check string, part harness.Part, entries []installer.Entry) []harness.Finding {
	fail := func(fix, format string, args ...any) []harness.Finding {
		return []harness.Finding{harness.Failed(check, fix, format, args...)}
	}
	entries = inPart(entries, part)
	for _, entry := range entries {
		switch {
		case entry.Foreign && entry.Marker != "":
			return fail("rename it, and "+reinstall, "%s is not ours", entry.File.Path)
		case entry.Foreign && slices.ContainsFunc(p.BusEntries(p.Harness), func(t installer.Trace) bool { return t.File == entry.File.Path }):
			return fail(installer.Migrate, "the session bus's entry has our name in %s", entry.File.Path)
		case entry.Foreign:
			return fail("run 'agent-mail install --replace-"+p.Harness.Traits().Name+"'", "another program's entry has our name in %s", entry.File.Path)
		case entry.Unwanted && entry.Found != nil:
			return fail(reinstall, "supplied both by our plugin and by %s", entry.File.Path)
		}
	}
	commands := p.commands(entries, part)
	if commands == nil {
		return fail(reinstall, "not in %s", entries[0].File.Path)
	}
	for _, command := range commands {
		switch err := checkProgram(command.Program); {
		case err != nil && command.Program == harness.ServerName:
			return fail("put agent-mail's directory first on PATH", "%v", err)
		case err != nil:
			return fail(reinstall, "%v", err)
		case killedAtLaunch(ctx, command.Program):
			return fail("delete it, put a new copy in its place, and "+reinstall,
				"%s is killed as it starts, which on macOS follows from copying over an older binary", command.Program)
		}
	}
	if state, _ := p.Inspect(p.Harness, part); state == installer.Outdated {
		return fail(reinstall, "incomplete or out of date in %s", entries[0].File.Path)
	}
	return nil
}

func (d Doctor) server(ctx context.Context, p Patient, entries []installer.Entry) []harness.Finding {
	if findings := p.unfit(ctx, "server", harness.Server, entries); findings != nil {
		return findings
	}
	command := p.commands(entries, harness.Server)[0]
	greeting, err := handshake(ctx, p.Harness, command)
	lacking := slices.IndexFunc(p.Approved, func(tool string) bool { return !slices.Contains(greeting.tools, tool) })
	finding := harness.Passed("server", "%s answers with %s", command.Program, render.Count(len(greeting.tools), "tool"))
	switch {
	case err != nil:
		finding = harness.Failed("server",
			"take out any argument that you added to the entry, and "+reinstall, "%s fails the MCP handshake: %v", command.Program, err)
	case greeting.version != d.Version:
		finding = harness.Failed("version", "put the newer one in the other's place, or "+reinstall+" with it",
			"%s is %s and this command is %s", command.Program, greeting.version, d.Version)
	case lacking >= 0:
		finding = harness.Failed("server", reinstall, "%s does not offer %s", command.Program, p.Approved[lacking])
	}
	return append([]harness.Finding{finding}, d.sameStore(command, inPart(entries, harness.Server)[0].File)...)
}

// sameStore finds a server whose variables take it away from the hooks' mail.
func (d Doctor) sameStore(server harness.Command, file harness.File) []harness.Finding {
	paths, _ := configs.Locate(func(variable string) string {
		if value, set := server.Env[variable]; set {
			return os.ExpandEnv(value)
		}
		return os.Getenv(variable)
	})
	if paths.Database == d.Paths.Database {
		return nil
	}
	return []harness.Finding{harness.Failed("store", "remove the variable that moves it from our entry in "+file.Path,
		"the server uses %s, while hooks and this command use %s", cmp.Or(paths.Database, "no store"), d.Paths.Database)}
}

func approvals(entries []installer.Entry) []harness.Finding {
	wanted := slices.DeleteFunc(inPart(entries, harness.Approval), func(e installer.Entry) bool { return e.Unwanted })
	missing := slices.DeleteFunc(slices.Clone(wanted), func(e installer.Entry) bool { return e.Found != nil })
	switch {
	case len(wanted) == 0:
		return nil
	case len(missing) > 0:
		return []harness.Finding{harness.Noted("approvals", reinstall,
			"%d of %d are not in %s, so the harness may ask you first", len(missing), len(wanted), missing[0].File.Path)}
	}
	return []harness.Finding{harness.Passed("approvals", "our tools run without asking")}
}

func (d Doctor) hooks(ctx context.Context, p Patient, entries []installer.Entry) []harness.Finding {
	if findings := p.unfit(ctx, "hooks", harness.Hooks, entries); findings != nil {
		return findings
	}
	if _, err := configs.Load(d.Paths.Config); err != nil {
		return []harness.Finding{harness.Noted("hooks", "correct the settings", "not tried, since no probe message can be sent")}
	}
	for _, command := range p.commands(entries, harness.Hooks) {
		if command.Argv == nil {
			continue
		}
		if err := notice(ctx, p.Harness, command); err != nil {
			fix := "raise hook_timeout if it is short ('agent-mail config'), or else " + reinstall
			return []harness.Finding{harness.Failed("hooks", fix, "%s gave no notice of a probe message: %v", command.Program, err)}
		}
	}
	return []harness.Finding{harness.Passed("hooks", "give notice of a probe message")}
}
