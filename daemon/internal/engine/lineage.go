package engine

import (
	"agentmail/daemon/api"
	"agentmail/daemon/local"
)

// withProcesses looks up the processes of a caller whose sandbox hides them. The caller is
// waiting for its answer, so it is still there, unless its pids are another namespace's.
func withProcesses(caller api.Caller) api.Caller {
	if caller.Session != nil {
		if chain := chainOf(caller.Session.Lineage); chain != nil {
			s := *caller.Session
			s.Host = chain[0] // for a client that we do not know, the session is the server
			if s.Harness != "" {
				s.Host, s.Window = api.Process(local.Host(s.Lineage.Parent)), s.Lineage.Window
			}
			caller.Session = &s
		}
	}
	if caller.Shell != nil {
		if chain := chainOf(caller.Shell.Lineage); chain != nil {
			shell := *caller.Shell
			shell.Ancestors = chain[1:]
			caller.Shell = &shell
		}
	}
	return caller
}

// chainOf lists a process and its ancestors, or is nil if they are not as it says.
func chainOf(l api.Lineage) (chain []api.Process) {
	for _, p := range local.Ancestors(l.PID) {
		chain = append(chain, api.Process(p))
	}
	if len(chain) < 2 || chain[1].PID != l.Parent {
		return nil
	}
	return chain
}
