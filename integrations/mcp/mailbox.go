package mcp

import (
	"slices"

	"agentmail/daemon/api"
	"agentmail/integrations/mcp/mailbox"
)

// This file describes the mailbox tools. The package mailbox does their work.

type desk = mailbox.Desk

func mailboxTools() []tool {
	return slices.Concat(identityTools(), messageTools(), reservationTools(), contactTools(), macroTools())
}

// in starts the parameters of a tool that works in a project.
func in(params ...param) []param {
	return append([]param{{name: "project_key", about: "The project's absolute path"}}, params...)
}

// by starts those of one that acts as the agent that its first parameter names.
func by(agent string, params ...param) []param {
	return in(append([]param{{name: agent, required: true, about: "Your name"}}, params...)...)
}

func profile(params ...param) []param {
	return append(params, param{name: "program", about: "Your harness"}, param{name: "model"}, param{name: "task_description"})
}

func identityTools() []tool {
	return []tool{
		jsonTool(tool{name: "health_check", about: "Check that mail can be stored."}, desk.Health),
		jsonTool(tool{
			name: "ensure_project", effect: writes, about: "Make a project, or return the one that exists.",
			params: []param{
				{name: "human_key", required: true, about: "The project's absolute path"},
				{name: "identity_mode", options: []string{"any", "strict", "coerce"}, about: "Whether names must be adjective+noun"},
			},
		}, desk.EnsureProject),
		jsonTool(tool{
			name: "register_agent", effect: writes, about: "Register as an agent in a project, or update your profile. Leave name out to be given one.",
			params: profile(in(param{name: "name", slips: []string{"agent_name"}})...),
		}, desk.Register),
		jsonTool(tool{
			name: "create_agent_identity", effect: writes, about: "Register a new agent, even if you have a name already.",
			params: profile(in(param{name: "name_hint"})...),
		}, desk.CreateIdentity),
		jsonTool(tool{
			name: "whois", about: "Show an agent's profile, and its project's recent commits.",
			params: in(required("agent_name", text), param{name: "include_recent_commits", kind: flag}, param{name: "commit_limit", kind: whole}),
		}, desk.Whois),
	}
}

func messageTools() []tool {
	extras := []param{
		{name: "cc", kind: texts}, {name: "bcc", kind: texts},
		importanceParam("importance"), {name: "ack_required", kind: flag},
		{name: "attachment_paths", kind: texts, about: "Files in the project"},
		{name: "attachments", kind: objects, fields: []param{required("name", text), {name: "base64"}}},
	}
	return []tool{
		jsonTool(tool{
			name: "send_message", effect: writes, about: `Send Markdown to agents by name, or to ["broadcast"]. The result says how soon each will see it; it fails if all of them decline.`,
			params: append(by("sender_name", required("to", texts), param{name: "subject"},
				param{name: "body_md", slips: []string{"body", "message", "text", "content"}}, param{name: "thread_id", kind: label, about: "Any name, such as a ticket's"}), extras...),
		}, desk.Send),
		jsonTool(tool{
			name: "reply_message", effect: writes, about: "Answer a message in its thread, by default to its sender.",
			scope: &scope{Scope: api.Scope{Named: []string{"to"}, Implied: []string{"message_id"}, Advice: "name the recipients in to, or leave it out to answer the sender"}},
			params: append(by("sender_name", required("message_id", number), required("body_md", text),
				param{name: "to", kind: texts}, param{name: "subject_prefix"}), extras...),
		}, desk.Reply),
		jsonTool(tool{
			name: "fetch_inbox", effect: writes, about: "Read an agent's mail, newest first. It marks nothing read.",
			params: by("agent_name", param{name: "limit", kind: whole}, param{name: "since_ts", kind: instant, about: "ISO 8601"},
				param{name: "urgent_only", kind: flag, about: "High and urgent"}, param{name: "unread_only", kind: flag},
				param{name: "include_bodies", kind: flag, about: "Default true"},
				param{name: "message_id", kind: number, about: "One message"}, param{name: "offset", kind: whole, about: "Its next_offset, to read on"}),
		}, desk.FetchInbox),
		jsonTool(tool{
			name: "mark_message_read", effect: writes, about: "Mark a message read.", params: by("agent_name", required("message_id", number)),
		}, desk.MarkRead),
		jsonTool(tool{
			name: "acknowledge_message", effect: writes, about: "Acknowledge a message, and mark it read.", params: by("agent_name", required("message_id", number)),
		}, desk.Acknowledge),
		jsonTool(tool{
			name: "search_messages", about: `Search a project's mail, newest first: words, "phrases", AND, OR, NOT, prefix*.`,
			params: in(required("query", label), param{name: "limit", kind: whole}),
		}, desk.Search),
		jsonTool(tool{
			name: "summarize_thread", about: "List a thread's participants, key points and action items.",
			params: in(required("thread_id", label), param{name: "include_examples", kind: flag},
				param{name: "llm_mode", kind: flag, about: "Use the user's model, if one is set up"}),
		}, desk.Summarize),
	}
}

func termsScope() *scope { return unnarrowed("ttl_seconds and exclusive set the terms") }

func terms(params ...param) []param {
	return append(params, param{name: "ttl_seconds", kind: seconds, about: "Default 3600"},
		param{name: "exclusive", kind: flag, about: "Default true"}, param{name: "reason", kind: label})
}

func reservationTools() []tool {
	which := []param{
		{name: "paths", kind: texts, slips: []string{"path", "path_pattern", "file_reservation_paths"}},
		{name: "file_reservation_ids", kind: numbers, slips: []string{"file_reservation_id", "reservation_ids", "reservation_id", "ids", "id"}},
		{name: "all", kind: flag},
	}
	selecting := &scope{Scope: api.Scope{
		Named: []string{"paths", "file_reservation_ids", "all"}, Advice: "give paths or file_reservation_ids, or all: true for every reservation of yours",
	}}
	extend := param{name: "extend_seconds", kind: seconds, about: "Default 1800"}
	return []tool{
		jsonTool(tool{
			name: "file_reservation_paths", effect: writes, scope: termsScope(),
			about:  "Reserve (claim) files, directories or globs before editing. Do not edit a path in conflicts: its holder came first, and you are told when it lets go.",
			params: terms(by("agent_name", required("paths", texts))...),
		}, desk.Reserve),
		jsonTool(tool{
			name: "release_file_reservations", effect: writes, about: "Release your reservations: those given, or else all.",
			params: by("agent_name", which...), scope: selecting,
		}, desk.Release),
		jsonTool(tool{
			name: "renew_file_reservations", effect: writes, about: "Add time to your reservations: those given, or else all.",
			params: by("agent_name", append(which, extend)...), scope: selecting,
		}, desk.Renew),
		jsonTool(tool{
			name: "force_release_file_reservation", effect: destroys, about: "End another agent's reservation. That goes on record, and the holder is always told.",
			params: by("agent_name", required("file_reservation_id", number), param{name: "note", about: "Why"}, param{name: "notify_previous", kind: flag}),
		}, desk.ForceRelease),
		jsonTool(tool{
			name: "acquire_build_slot", effect: writes, about: "Take a named slot for a build or server. If another holds it, granted is null.",
			params: terms(by("agent_name", required("slot", label))...), scope: termsScope(),
		}, desk.AcquireSlot),
		jsonTool(tool{
			name: "renew_build_slot", effect: writes, about: "Add time to your build slot.", params: by("agent_name", required("slot", label), extend),
		}, desk.RenewSlot),
		jsonTool(tool{
			name: "release_build_slot", effect: writes, about: "Release your build slot.", params: by("agent_name", required("slot", label)),
		}, desk.ReleaseSlot),
		jsonTool(tool{
			name: "install_precommit_guard", effect: destroys, about: "Add a git hook that refuses commits of files that another agent has reserved.",
			params: in(param{name: "code_repo_path"}),
		}, desk.InstallGuard),
		jsonTool(tool{
			name: "uninstall_precommit_guard", effect: destroys, about: "Remove the git hook that install_precommit_guard added.", params: []param{required("code_repo_path", text)},
		}, desk.UninstallGuard),
	}
}

func contactTools() []tool {
	lasting := param{name: "ttl_seconds", kind: seconds, about: "Default 7 days"}
	return []tool{
		jsonTool(tool{
			name: "request_contact", effect: writes, about: "Ask an agent to approve you as a contact, so that you may write to it.",
			params: by("from_agent", required("to_agent", text), param{name: "to_project"}, param{name: "reason"}, lasting),
		}, desk.RequestContact),
		jsonTool(tool{
			name: "respond_contact", effect: writes, about: "Approve or deny a request for contact. Approval delivers the mail that was waiting.",
			params: by("to_agent", param{name: "from_agent", required: true, about: "Who asked"}, required("accept", flag), param{name: "from_project"}, lasting),
		}, desk.RespondContact),
		jsonTool(tool{name: "list_contacts", about: "List an agent's contacts and requests.", params: by("agent_name")}, desk.ListContacts),
		jsonTool(tool{
			name: "set_contact_policy", effect: writes, about: "Choose who may write to you; auto is your project, threads and contacts.",
			params: by("agent_name", param{name: "policy", required: true, options: []string{"open", "auto", "contacts_only", "block_all"}}),
		}, desk.SetContactPolicy),
	}
}

func macroTools() []tool {
	joining := func(params ...param) []param {
		return append(profile(params...), param{name: "agent_name", about: "Default: generated", slips: []string{"name"}}, param{name: "inbox_limit", kind: whole})
	}
	return []tool{
		jsonTool(tool{
			name: "macro_start_session", effect: writes, about: "Start here: make the project, register, reserve any paths and fetch the inbox.",
			scope: &scope{api.Scope{Advice: "it reserves exclusively, for file_reservation_ttl_seconds"}, "file_reservation_paths"},
			params: joining(param{name: "human_key", required: true, about: "The project's absolute path"}, param{name: "file_reservation_paths", kind: texts},
				param{name: "file_reservation_reason", kind: label}, param{name: "file_reservation_ttl_seconds", kind: seconds}),
		}, desk.StartSession),
		jsonTool(tool{
			name: "macro_prepare_thread", effect: writes, about: "Join a thread: register, summarize it and fetch the inbox.",
			params: joining(in(required("thread_id", label), param{name: "include_examples", kind: flag}, param{name: "llm_mode", kind: flag})...),
		}, desk.PrepareThread),
		jsonTool(tool{
			name: "macro_file_reservation_cycle", effect: writes, about: "Reserve paths and, with auto_release, release them at once.",
			params: terms(by("agent_name", required("paths", texts), param{name: "auto_release", kind: flag})...), scope: termsScope(),
		}, desk.ReservationCycle),
		jsonTool(tool{
			name: "macro_contact_handshake", effect: writes, about: "Request contact, optionally accept it for the target, and send a first message.",
			params: by("requester", required("target", text), param{name: "to_project"}, param{name: "reason"}, param{name: "ttl_seconds", kind: seconds},
				param{name: "auto_accept", kind: flag}, param{name: "welcome_subject"}, param{name: "welcome_body"}),
		}, desk.Handshake),
	}
}
