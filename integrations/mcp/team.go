package mcp

import (
	"context"

	"agentmail/daemon/api"
	"agentmail/integrations/mcp/team"
)

// This file describes the team tools. The package team does their work.

type teamDesk = team.Desk

func teamTool[Args, Result any](t tool, method func(teamDesk, context.Context, Args) (Result, error)) tool {
	needsNoSession := t.named
	t = jsonTool(t, func(d desk, ctx context.Context, args Args) (Result, error) {
		return method(teamDesk{Desk: d}, ctx, args)
	})
	t.named = needsNoSession
	return t
}

func teamTools() []tool {
	priority := importanceParam("priority")
	from, agentID := param{name: "from", about: "Default: you"}, param{name: "agentId", about: "Default: you"}
	writing := func(params ...param) []param {
		body := param{name: "body", kind: object, slips: []string{"text", "message", "content", "body_md"}, fields: []param{
			{name: "text", about: "Markdown", slips: []string{"content", "message"}}, {name: "files", kind: texts, about: "Paths to mention"},
		}}
		return append(params, from, body, priority, param{name: "type", about: "Such as task or update"}, param{name: "ackRequired", kind: flag})
	}
	path := param{name: "path", required: true, about: "From the project's root; a file, directory or glob"}
	subscribing := []param{required("productId", text), {name: "events", kind: texts, about: "Default: all"}, agentID}
	someEvents := &scope{Scope: api.Scope{Named: []string{"events"}, Implied: []string{"productId"}, Advice: "list the events, or leave that out for all"}}
	chosen := unnarrowed("to choose the recipients, use sendMessage with to and threadId")
	return []tool{
		teamTool(tool{name: "ping", named: true, about: "Check that mail can be stored."}, teamDesk.Ping),
		teamTool(tool{
			name: "registerAgent", named: true, effect: writes, about: "Register as an agent, or update your profile.",
			params: []param{{name: "agent", kind: object, required: true, fields: []param{
				{name: "id", about: "The name that mail is sent to"}, {name: "name", about: "For display"}, {name: "role"}, {name: "capabilities", kind: texts}, {name: "status"},
				{name: "contactPolicy", kind: object, fields: []param{
					{name: "acceptsDirectMessages", kind: flag}, {name: "acceptsBroadcasts", kind: flag},
					{name: "priority", kind: texts, about: "Those it accepts"}, {name: "autoRespond", kind: flag},
				}},
			}}, {name: "project", about: "Default: yours"}},
		}, teamDesk.Register),
		teamTool(tool{name: "getAgent", about: "Show an agent, its status and what mail it accepts.", params: []param{required("id", text)}}, teamDesk.GetAgent),
		teamTool(tool{
			name: "listAgents", about: "Find this project's agents.", params: []param{{name: "role"}, {name: "capability"}, {name: "status"}},
		}, teamDesk.ListAgents),

		teamTool(tool{
			name: "sendMessage", effect: writes, about: "Send mail. The result says who has it, and who declined it.",
			params: writing(param{name: "to", kind: oneOrMore, required: true, about: `An agent's id, or "broadcast"`}, param{name: "subject"}, param{name: "threadId", kind: label}),
		}, teamDesk.Send),
		teamTool(tool{
			name: "replyToMessage", effect: writes, about: "Answer a message's sender.", params: writing(required("messageId", id)), scope: chosen,
		}, teamDesk.Reply),
		teamTool(tool{
			name: "getInbox", effect: writes, about: "Read unread mail, and mark it read.",
			params: []param{agentID, {name: "limit", kind: whole}, {name: "messageId", kind: id, about: "One message"}, {name: "offset", kind: whole, about: "Its nextOffset"}},
		}, teamDesk.Inbox),
		teamTool(tool{
			name: "createThread", effect: writes, about: "Open a thread, and tell its participants.",
			params: writing(required("subject", text), required("participants", texts)),
		}, teamDesk.CreateThread),
		teamTool(tool{
			name: "replyToThread", effect: writes, about: "Write to everyone in a thread.", params: writing(required("threadId", label)), scope: chosen,
		}, teamDesk.ReplyToThread),
		teamTool(tool{
			name: "resolveThread", effect: writes, about: "Mark a thread resolved, until new mail reopens it.", params: []param{required("threadId", label)},
		}, teamDesk.ResolveThread),

		teamTool(tool{
			name: "reserveFile", effect: writes, about: "Reserve (claim) a path before editing it. It fails if another agent holds it.",
			scope: unnarrowed("mode and expiresIn set a reservation's terms"),
			params: []param{
				path, agentID, {name: "purpose"}, {name: "mode", options: []string{"exclusive", "shared"}},
				{name: "expiresIn", kind: seconds, about: "Seconds; default 3600"}, {name: "metadata", kind: object, fields: []param{{name: "notes"}}},
			},
		}, teamDesk.Reserve),
		teamTool(tool{name: "checkReservation", about: "Say who holds a path: status is active or none.", params: []param{path}}, teamDesk.Check),
		teamTool(tool{name: "releaseReservation", effect: writes, about: "Release your reservation.", params: []param{required("reservationId", id), agentID}}, teamDesk.Release),
		teamTool(tool{
			name: "releaseAllReservations", effect: writes, about: "Release all of an agent's reservations.", params: []param{agentID},
			scope: unnarrowed("agentId says whose, and releaseReservation releases just one"),
		}, teamDesk.ReleaseAll),
		teamTool(tool{
			name: "auditReservations", effect: writes, about: "List reservations. With status stale, also clear those whose owner has exited.",
			params: []param{{name: "status", options: []string{"stale", "active", "all"}}}, scope: unnarrowed("an audit covers the whole project"),
		}, teamDesk.Audit),

		teamTool(tool{
			name: "emitEvent", effect: writes, about: "Send a product's event, as mail, to its subscribers in any project.",
			params: []param{required("productId", text), required("event", text), {name: "payload", kind: anyJSON}, priority, from},
			scope:  unnarrowed("an event goes to every subscriber with its payload, and sendMessage writes to some"),
		}, teamDesk.Emit),
		teamTool(tool{
			name: "subscribeToEvents", effect: writes, about: "Be sent the events that are emitted for a product.", params: subscribing, scope: someEvents,
		}, teamDesk.Subscribe),
		teamTool(tool{
			name: "unsubscribeFromEvents", effect: writes, about: "Stop being sent a product's events.", params: subscribing, scope: someEvents,
		}, teamDesk.Unsubscribe),
	}
}
