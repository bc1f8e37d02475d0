package api

import "encoding/json"

// Operations on products, which group projects, and on their events.
var (
	// EnsureProduct makes a product if it is new, and changes its name and projects as asked.
	EnsureProduct = declare(Op[ProductRequest, Product]{Name: "products.ensure", Mutation: true, Remote: true})
	// ListProducts lists every product, or the one that is named.
	ListProducts = declare(Op[string, []Product]{Name: "products.list", Remote: true})
	// Subscribe changes which of a product's events the caller is sent.
	Subscribe = declare(Op[SubscribeRequest, Subscription]{Name: "products.subscribe", Mutation: true, Remote: true})
	// Emit sends an event, as mail, to its subscribers.
	Emit = declare(Op[EmitRequest, Emitted]{Name: "products.emit", Mutation: true, Remote: true})
)

// EveryEvent stands, in a subscription, for all of a product's events.
const EveryEvent = "*"

// A Product is a group of projects. Case and separators do not count in its key.
type Product struct {
	Key           string         `json:"key"`
	Name          string         `json:"name"`
	Created       Time           `json:"created"`
	Projects      []Project      `json:"projects"`
	Subscriptions []Subscription `json:"subscriptions"`
}

// ProductRequest names a product. Its other fields are changes, if they are set.
type ProductRequest struct {
	Key    string     `json:"key,omitzero"`
	Name   string     `json:"name,omitzero"`
	Link   ProjectRef `json:"project,omitzero"`
	Unlink bool       `json:"unlink,omitzero"`
}

// A Subscription is the events of one product that an agent is sent.
type Subscription struct {
	Product string   `json:"product"`
	Agent   Party    `json:"agent"`
	Events  []string `json:"events"`
}

// SubscribeRequest adds events to the caller's subscription or, with Cancel,
// takes them out. No Events means all.
type SubscribeRequest struct {
	Product string   `json:"product,omitzero"`
	Events  []string `json:"events,omitzero"`
	Cancel  bool     `json:"cancel,omitzero"`
}

// EmitRequest is one event.
type EmitRequest struct {
	Product    string          `json:"product,omitzero"`
	Event      string          `json:"event,omitzero"`
	Payload    json.RawMessage `json:"payload,omitzero"`
	Importance Importance      `json:"importance,omitzero"`
}

// Emitted is the result of an event.
type Emitted struct {
	Product string `json:"product"`
	Event   string `json:"event"`
	// Sent is absent if nobody else subscribes, and then no mail was stored.
	Sent *Sent `json:"sent,omitzero"`
}
