package harness

import (
	"cmp"
	"os"
	"slices"
	"strconv"
	"strings"

	"agentmail/daemon/api"
	"agentmail/daemon/local"
	"agentmail/integrations/resolve"
)

// Self is the process that a harness, or anyone else, has started.
type Self struct {
	Getenv func(string) string
	Parent int
	// Relayed is true if the daemon is standing in for it.
	Relayed bool
}

// ThisProcess is the [Self] of every command that runs for itself.
func ThisProcess() Self { return Self{Getenv: os.Getenv, Parent: os.Getppid()} }

// Place is where a directory is. The daemon stays out of project folders, and so does not know.
func (me Self) Place(dir string) api.Place {
	if me.Relayed {
		return api.Place{}
	}
	return resolve.Here(dir)
}

// SessionIDs returns the session ids in the environment, most trusted first.
func (me Self) SessionIDs(t Table) []api.SessionID {
	var ids []api.SessionID
	for _, name := range t.Names() {
		for _, variable := range t.Named(name).Traits().SessionVariables {
			ids = append(ids, api.SessionID{Harness: name, ID: me.Getenv(variable)})
		}
	}
	ids = append(ids, api.SessionID{ID: me.Getenv("AGENT_SESSION_ID")})
	return slices.DeleteFunc(ids, func(id api.SessionID) bool { return id.ID == "" })
}

// Shell gathers the evidence of a command that anyone may have started.
func (me Self) Shell(t Table, terminal bool) *api.Shell {
	shell := &api.Shell{IDs: me.SessionIDs(t), AgentName: me.Getenv("AGENT_NAME"), Terminal: terminal}
	for _, p := range local.Ancestors(me.Parent) {
		shell.Ancestors = append(shell.Ancestors, api.Process(p))
	}
	if len(shell.Ancestors) == 0 {
		shell.Lineage = me.lineage(false)
	}
	return shell
}

// lineage is zero unless this process cannot see even itself.
func (me Self) lineage(window bool) api.Lineage {
	if _, seen := local.Find(os.Getpid()); seen || me.Relayed {
		return api.Lineage{}
	}
	return api.Lineage{PID: os.Getpid(), Parent: me.Parent, Window: window}
}

// HookHost returns the harness process that is running this hook.
func (me Self) HookHost(h Harness) local.Process {
	if pid, err := strconv.Atoi(me.Getenv(h.Traits().HostVariable)); err == nil {
		if host, ok := local.Find(pid); ok {
			return host
		}
	}
	host := local.Host(me.Parent)
	if runner := h.Traits().HookRunner; runner != nil {
		if args := local.Arguments(host.PID); len(args) > len(runner) && slices.Equal(args[1:1+len(runner)], runner) {
			if line := local.Ancestors(host.PID); len(line) > 1 {
				return line[1]
			}
		}
	}
	return host
}

// SessionIn describes a conversation of the harness process host. For a client
// that we have no integration for, h is nil.
func (me Self) SessionIn(h Harness, host local.Process, id string) *api.Session {
	s := &api.Session{ID: id, Host: api.Process(host), Window: id == ""}
	policy := api.Policy(strings.ToLower(me.Getenv("AGENT_MAIL_INBOUND_POLICY")))
	if policy == api.Accept || policy == api.Hold || policy == api.Refuse {
		s.Inbound = policy
	}
	if host.PID == 0 {
		s.Lineage = me.lineage(h != nil && h.Traits().Window)
	}
	if h == nil {
		return s
	}
	traits := h.Traits()
	s.Harness, s.Window, s.MidTurn = traits.Name, traits.Window && host.PID != 0, traits.MidTurn
	if profiler, ok := h.(Profiler); ok {
		s.ProfileFile = profiler.ProfileFile(me.Getenv, host.PID)
	}
	return s
}

// AddEvidence gives the engine, from within a hook, what it needs to tell later that a dialog is over.
func (e *Event) AddEvidence(session *api.Session) {
	session.ProfileFile = cmp.Or(session.ProfileFile, e.Transcript)
	if e.Dialog.Variable != "" {
		hook, _ := local.Find(os.Getpid())
		e.Dialog.After = hook.Start
	}
}
