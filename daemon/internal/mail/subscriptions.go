package mail

import (
	"bytes"
	"cmp"
	"encoding/json"
	"strings"

	"agentmail/daemon/api"
	"agentmail/daemon/internal/roster"
	"agentmail/daemon/internal/store"
)

// This file holds a product's events, and who subscribes to them.

func eventName(text string) (string, error) {
	name := strings.ToLower(strings.TrimSpace(text))
	if name == "" || strings.ContainsAny(name, " ,") {
		return "", api.Errorf(api.InvalidArgument, "%.40q cannot name an event; use one word, such as deployment", text)
	}
	return name, api.CheckLine("the event's name", name, api.MaxLabel)
}

// Subscribe implements [api.Subscribe].
func Subscribe(c *roster.Call, req api.SubscribeRequest) (api.Subscription, error) {
	actor, err := c.Actor()
	if err == nil && !actor.Person {
		_, err = c.NeedAgent()
	}
	find := c.ProductFor
	if req.Cancel {
		find = c.ProductNamed
	}
	product, unknown := find(req.Product)
	if err = cmp.Or(err, unknown); err != nil {
		return api.Subscription{}, err
	}
	if len(req.Events) > api.MaxRecipients {
		return api.Subscription{}, api.Errorf(api.LimitExceeded, "that is over %d events; name none to have them all", api.MaxRecipients)
	}
	if len(req.Events) == 0 {
		req.Events = []string{api.EveryEvent}
	}
	me := c.Agent(actor.IDs[0])
	for _, text := range req.Events {
		event, err := eventName(text)
		hasAll := store.Value[bool](c.Tx, "SELECT 1 FROM subscriptions WHERE product_id = ? AND agent_id = ? AND event = ?", product.ID, me.ID, api.EveryEvent)
		switch {
		case err != nil:
			return api.Subscription{}, err
		case !req.Cancel:
			c.Exec("INSERT OR IGNORE INTO subscriptions VALUES (?, ?, ?)", product.ID, event, me.ID)
		case hasAll && event != api.EveryEvent:
			return api.Subscription{}, api.Errorf(api.InvalidArgument,
				"%s is sent every event of %s; unsubscribe from all, then subscribe to those it wants", me.Name, product.Key)
		default:
			c.Exec("DELETE FROM subscriptions WHERE product_id = ? AND agent_id = ? AND ? IN (event, ?)", product.ID, me.ID, event, api.EveryEvent)
		}
	}
	c.Emit(api.ProductChanged, me.About())
	return c.SubscriptionOf(product, me), nil
}

// Emit implements [api.Emit].
func Emit(c *roster.Call, req api.EmitRequest) (api.Emitted, error) {
	actor, errActor := c.Actor()
	product, errProduct := c.ProductFor(req.Product)
	event, errEvent := eventName(req.Event)
	if err := cmp.Or(errActor, errProduct, errEvent); err != nil {
		return api.Emitted{}, err
	}
	mail := api.SendRequest{
		Subject: "[" + product.Key + "] " + event, Body: "The event " + event + ", of the product " + product.Key + ".", Type: "event",
		Importance: req.Importance, Meta: map[string]string{"product": product.Key, "event": event},
	}
	var payload bytes.Buffer
	if json.Indent(&payload, req.Payload, "", "  ") == nil && payload.String() != "null" {
		if payload.Len() > api.MaxBody/2 {
			payload.Reset()
			payload.Write(req.Payload)
		}
		mail.Body += "\n\n```json\n" + payload.String() + "\n```" // no line of JSON can close the fence
	}
	if err := validate(&mail); err != nil {
		return api.Emitted{}, err
	}

	d := newDraft(c, actor, mail)
	for _, id := range store.Column[int64](c.Tx, "SELECT DISTINCT agent_id FROM subscriptions WHERE product_id = ? AND event IN (?, ?) AND agent_id != ?",
		product.ID, event, api.EveryEvent, d.senderID) {
		d.add(c, c.Agent(id), roleSubscriber)
	}
	emitted := api.Emitted{Product: product.Key, Event: event}
	c.Emit(api.ProductEvent, store.About{Project: d.home.ID, Agent: d.senderID})
	if len(d.audience) == 0 {
		return emitted, nil
	}
	sent, err := d.send(c, actor)
	emitted.Sent = &sent
	return emitted, err
}
