package api

// TakeOver gives the calling agent another's unread mail, claims, leases and uncommitted changes.
var TakeOver = declare(Op[TakeOverRequest, Inheritance]{Name: "agents.takeover", Mutation: true, Remote: true})

// TakeOverRequest names the agent whose work it is. Unless that has ended, the person must be the one who asks.
type TakeOverRequest struct {
	Project ProjectRef `json:"project,omitzero"`
	Name    string     `json:"name"`
}

// An Inheritance is what has been taken over.
type Inheritance struct {
	From    string   `json:"from"`
	To      string   `json:"to"`
	Unread  int      `json:"unread"`
	Claims  []Claim  `json:"claims"`
	Changes []Change `json:"changes"`
	// Messages is for the caller to fill in, by reading its mail.
	Messages []Message `json:"messages"`
	Now      Time      `json:"now"`
}
