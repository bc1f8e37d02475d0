// Package roster keeps projects, machines, agents and sessions, and decides who a
// caller is. It imports the store and the leaves, and knows nothing about mail.
package roster

import (
	"slices"

	"agentmail/configs"
	"agentmail/daemon/api"
	"agentmail/daemon/internal/store"
	"agentmail/daemon/local"
)

// A Call is one operation in progress: its transaction, and who asked for it.
type Call struct {
	*store.Tx
	Settings *configs.Settings
	Caller   api.Caller
	World    World
	Keeper   Keeper
	// Looking is true if nothing has been settled, and nothing is to be written.
	// Such a call leaves its writes to Afterwards, which gets a transaction of its own if it can.
	Looking    bool
	Afterwards func(*Call) error

	actor *Actor
	// folderIsNew is true if the caller is in a folder that is not on record.
	folderIsNew bool
	// projects spares a long list the same query for each row.
	projects map[int64]Project
}

// Recorded is a refusal that keeps what the transaction has written, where any other error undoes it.
type Recorded struct{ Err error }

func (r Recorded) Error() string { return r.Err.Error() }

// World is what the roster must ask outside the store.
type World struct {
	// Check says whether a process is still running.
	Check func(api.Process) local.Liveness
	// HasStarted is [local.HasStarted].
	HasStarted func(parent local.Process, after int64, variable string) bool
	// Waking is true if something acts on the wakes that are due.
	Waking bool
	// Profile reads what a harness records about a session.
	Profile func(harness, file string) (api.Profile, bool)
	// Link is nil unless this is a daemon that is linked to other machines.
	Link    api.Link
	Granted Grant
}

// A Grant is what the other machines' server has just agreed to, for this one request.
type Grant struct {
	// Leases has the serial of each, by its resource.
	Leases map[string]int64
	Number int
}

// A Keeper looks after what belongs to agents, such as their mail.
type Keeper interface {
	// Arrived is told of an agent that is new, or back from being offline or stale.
	Arrived(c *Call, a *Agent)
	// Left is told of each identity of a session that has ended.
	Left(c *Call, agent int64)
	// Merged gives one agent's belongings to another, before the first is deleted.
	Merged(c *Call, from, into *Agent)
	// Keeps reports whether anything on record refers to the agent.
	Keeps(c *Call, a *Agent) bool
}

// Keepers is a [Keeper] made of several.
type Keepers []Keeper

func (all Keepers) Arrived(c *Call, a *Agent) {
	for _, k := range all {
		k.Arrived(c, a)
	}
}

func (all Keepers) Left(c *Call, agent int64) {
	for _, k := range all {
		k.Left(c, agent)
	}
}

func (all Keepers) Merged(c *Call, from, into *Agent) {
	for _, k := range all {
		k.Merged(c, from, into)
	}
}

func (all Keepers) Keeps(c *Call, a *Agent) bool {
	return slices.ContainsFunc(all, func(k Keeper) bool { return k.Keeps(c, a) })
}
