package team

import (
	"cmp"
	"context"
	"encoding/json"

	"agentmail/daemon/api"
	"agentmail/integrations/compat/mailbox"
)

// EventArgs are those of emitEvent.
type EventArgs struct {
	Product  string          `json:"productId" is:"required"`
	Event    string          `json:"event" is:"required"`
	Payload  json.RawMessage `json:"payload"`
	Priority api.Importance  `json:"priority"`
	From     string          `json:"from" about:"Default: you"`
}

// SubscribeArgs are those of subscribeToEvents and unsubscribeFromEvents.
type SubscribeArgs struct {
	By
	Product string   `json:"productId" is:"required"`
	Events  []string `json:"events" about:"Default: all"`
}

// Emitted says who was sent an event.
type Emitted struct {
	Product    string             `json:"productId"`
	Event      string             `json:"event"`
	Message    int64              `json:"messageId,string,omitzero"`
	Deliveries []mailbox.Delivery `json:"deliveries"`
}

// Emit is emitEvent.
func (c Client) Emit(ctx context.Context, a EventArgs) (Emitted, error) {
	emitted, err := ask(ctx, c.as(a.From), api.Emit, api.EmitRequest{Product: a.Product, Event: a.Event, Payload: a.Payload, Importance: a.Priority})
	sent := sentOf(*cmp.Or(emitted.Sent, &api.Sent{}))
	return Emitted{emitted.Product, emitted.Event, sent.ID, sent.Deliveries}, err
}

// A Subscription is all the events of a product that an agent is now sent.
type Subscription struct {
	Product string   `json:"productId"`
	Agent   string   `json:"agentId"`
	Events  []string `json:"events"`
}

// Subscribe is subscribeToEvents.
func (c Client) Subscribe(ctx context.Context, a SubscribeArgs) (Subscription, error) {
	return c.subscribe(ctx, a, false)
}

// Unsubscribe is unsubscribeFromEvents.
func (c Client) Unsubscribe(ctx context.Context, a SubscribeArgs) (Subscription, error) {
	return c.subscribe(ctx, a, true)
}

func (c Client) subscribe(ctx context.Context, a SubscribeArgs, cancel bool) (Subscription, error) {
	s, err := ask(ctx, c.as(a.Agent), api.Subscribe, api.SubscribeRequest{Product: a.Product, Events: a.Events, Cancel: cancel})
	return Subscription{s.Product, s.Agent.Name, s.Events}, err
}
