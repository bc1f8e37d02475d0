package e2e

import (
	"testing"

	"agentmail/daemon/api"
)

func blanks() []string { return []string{`""`, `" "`, `null`} }

func blankLists() []string { return append(blanks(), `[]`, `[""]`, `[null, " "]`, `"[]"`) }

func withAgents(t *testing.T, names ...string) *user {
	t.Helper()
	t.Parallel()
	u := newUser(t)
	for _, name := range names {
		u.run("agents", "register", "--id", name)
	}
	return u
}

func TestSendMailReachesOnlyThoseItNames(t *testing.T) {
	u := withAgents(t, "bob", "carol", "dave")
	c := u.mcp()
	for _, slip := range []string{`"recipient":"bob"`, `"To":"bob"`, `"recipient":""`, `"bcc":["bob"]`, `"replyTo":"1"`} {
		c.refuses("send_mail", `{"project":".","message":"astray",`+slip+`}`, "INVALID_ARGUMENT", "there is no argument", `"broadcast"`)
	}
	for name, values := range map[string][]string{"to": blankLists(), "cc": blankLists(), "session": blanks(), "reply_to": blanks(), "replaces": blanks()} {
		for _, blank := range values {
			c.refuses("send_mail", `{"project":".","message":"astray","`+name+`":`+blank+`}`, "INVALID_ARGUMENT", name+" is empty")
		}
	}
	c.refuses("send_mail", `{"project":".","message":"astray","to":","}`, "AGENT_NOT_REGISTERED")
	c.refuses("send_mail", `{"project":" ","message":"astray"}`, "INVALID_ARGUMENT", "say who it is for")

	c.call("send_mail", `{"to":"bob","project":".","message":"one","colour":"red"}`)
	c.call("send_mail", `{"to":"bob, carol","message":"two"}`)
	c.call("send_mail", `{"to":["bob"],"cc":"carol","message":"three"}`)
	c.call("send_mail", `{"to":"","cc":["carol"],"project":".","message":"four"}`)
	for _, blank := range blanks() {
		rest := `,"cc":` + blank + `,"project":` + blank + `,"replaces":` + blank + `,"subject":` + blank + `,"ttl_seconds":` + blank + `}`
		c.call("send_mail", `{"message":"five","session":"bob","to":`+blank+`,"reply_to":`+blank+rest)
		c.call("send_mail", `{"message":"six","reply_to":"1","to":`+blank+`,"session":`+blank+rest)
	}
	c.refuses("send_mail", `{"message":"astray","reply_to":"1","recipient":"carol"}`, "INVALID_ARGUMENT", "recipient")
	wantIn(t, u.run("inbox", "--as", "bob"), ": one", "two", "three", "five", "six")
	wantIn(t, u.run("inbox", "--as", "carol"), "two", "three", "four")
	wantNotIn(t, u.run("inbox", "--as", "carol"), ": one", "five", "six")
	wantSame(t, "the bystander's inbox", u.run("inbox", "--as", "dave"), "inbox empty")

	c.call("send_mail", `{"message":"seven","to":"broadcast","session":"","cc":null,"reply_to":""}`)
	c.call("send_mail", `{"message":"eight","project":".","subject":"","wait_for_previous":true,"_session":"s"}`)
	wantIn(t, u.run("inbox", "--as", "dave"), "seven", "eight")
}

func TestASlipInAToolReleasesAndClaimsNothing(t *testing.T) {
	u := withAgents(t, "ana", "raj")
	c, team := u.mailboxOverStdio("mailbox"), u.serve("lead")
	c.as("ana", "file_reservation_paths", `"paths":["a.go","b.go","c.go"],"ttl_seconds":null,"exclusive":""`)
	team.do("reserveFile", `{"path":"d.go","mode":"","agentId":null}`)
	c.send("raj", `"to":["ana","lead"],"cc":[""],"body_md":"hello","thread_id":"plan","convert_images":true`)
	before := u.run("claims")

	const ana = `{"project_key":"$P","agent_name":"ana",`
	for _, tool := range []string{"release_file_reservations", "renew_file_reservations"} {
		for _, blank := range blankLists() {
			for _, name := range []string{"paths", "path", "file_reservation_ids"} {
				c.fails(tool, ana+`"`+name+`":`+blank+`}`, "INVALID_ARGUMENT", "is empty", "all: true")
			}
		}
		c.fails(tool, ana+`"files":["a.go"]}`, "INVALID_ARGUMENT", `"files"`)
		c.fails(tool, ana+`"all":false}`, "INVALID_ARGUMENT", "all: true")
	}
	for _, blank := range blankLists() {
		c.fails("file_reservation_paths", ana+`"paths":`+blank+`}`, "INVALID_ARGUMENT")
		c.fails("send_message", `{"project_key":"$P","sender_name":"ana","body_md":"astray","to":`+blank+`}`, "INVALID_ARGUMENT")
		team.fails("sendMessage", `{"body":"astray","threadId":"plan","to":`+blank+`}`, "INVALID_ARGUMENT")
		team.fails("createThread", `{"subject":"astray","participants":`+blank+`}`, "INVALID_ARGUMENT")
		u.mcp().refuses("claim_path", `{"paths":`+blank+`}`, "INVALID_ARGUMENT")
	}
	c.fails("release_build_slot", ana+`"slot":" "}`, "INVALID_ARGUMENT")
	c.fails("file_reservation_paths", ana+`"paths":["e.go"],"shared":true}`, "INVALID_ARGUMENT", `"shared"`, "exclusive")
	c.fails("acquire_build_slot", ana+`"slot":"build","ttl":5}`, "INVALID_ARGUMENT", `"ttl"`, "ttl_seconds")
	c.fails("macro_file_reservation_cycle", ana+`"paths":["e.go"],"autoRelease":true}`, "INVALID_ARGUMENT", "autoRelease")
	c.fails("macro_start_session", `{"human_key":"$P","file_reservation_paths":["e.go"],"exclusive":false}`, "INVALID_ARGUMENT", "exclusive")
	c.do("macro_start_session", `{"human_key":"$P","agent_name":"ana","file_reservation_paths":[""],"colour":"red"}`)
	c.fails("reply_message", `{"project_key":"$P","sender_name":"ana","message_id":1,"body_md":"astray","recipients":["lead"]}`, "INVALID_ARGUMENT", "recipients")
	u.mcp().refuses("claim_path", `{"path":"e.go","exclusive":false}`, "INVALID_ARGUMENT", "shared")
	for tool, arguments := range map[string]string{
		"reserveFile": `{"path":"e.go","shared":true}`, "releaseAllReservations": `{"path":"e.go"}`, "auditReservations": `{"status":"stale","agentId":"ana"}`,
		"replyToThread": `{"threadId":"plan","body":"astray","to":"ana"}`, "replyToMessage": `{"messageId":"1","body":"astray","to":"ana"}`,
		"emitEvent": `{"productId":"shop","event":"astray","to":"ana"}`, "subscribeToEvents": `{"productId":"shop","event":"deployed"}`,
	} {
		team.fails(tool, arguments, "INVALID_ARGUMENT", "there is no argument")
	}
	wantSame(t, "the claims", u.run("claims"), before)
	wantNotIn(t, u.run("inbox"), "astray")

	c.as("ana", "release_file_reservations", `"paths":["a.go"],"file_reservation_ids":null,"all":false`).has("released", "1")
	c.as("ana", "release_file_reservations", `"paths":[],"path":"b.go"`).has("released", "1")
	c.as("ana", "release_file_reservations", `"paths":null,"file_reservation_ids":[],"all":true`).has("released", "1")
}

func TestAnEmptyShellVariableWidensNoCommand(t *testing.T) {
	u := withAgents(t, "ana", "raj", "bystander")
	u.run("claim", "--as", "ana", "a.go")
	u.run("send", "--as", "ana", "hello")
	before := u.run("claims")
	for _, blank := range []string{"", " "} {
		for _, args := range [][]string{
			{"send", "astray", "--to"}, {"send", "astray", "--cc"}, {"send", "astray", "--bcc"}, {"send", "astray", "--project"}, {"send", "astray", "--as"},
			{"send", "astray", "--reply-to"}, {"send", "astray", "--replaces"}, {"reply", "1", "astray", "--as", "ana", "--to"},
			{"notify", "--message", "astray", "--session"}, {"notify", "--message", "astray", "--project"},
			{"mail", "send", "astray", "--from", "ana", "--to"}, {"mail", "reply", "1", "astray", "--from", "ana", "--to"},
			{"mail", "send", "astray", "--to", "raj", "--from"}, {"threads", "create", "--subject", "astray", "--as", "ana", "--participants"},
			{"claim", "--as", "ana"}, {"claim", "b.go", "--owner"}, {"claim", "b.go", "--as", "ana", "--ttl"}, {"claim-path", "--as", "ana", "--path"},
			{"reserve", "b.go", "--as", "ana", "--mode"}, {"reserve", "--as", "ana"},
			{"release", "--as", "ana"}, {"renew", "--as", "ana"}, {"release", "--all", "--as"}, {"release", "--all", "--as", "ana", "--project"},
			{"file_reservations", "release", u.cwd, "ana"}, {"file_reservations", "release", u.cwd, "ana", "--path"},
			{"file_reservations", "release", u.cwd, "ana", "--id"}, {"file_reservations", "release", u.cwd},
			{"file_reservations", "release", "--agent", "ana", "--project"}, {"mute", "--project", ".", "--session"},
		} {
			if r := u.try(append(args, blank)...); r.status != 1 || r.errs == "" {
				t.Errorf("%q %q exited %d: %s", args, blank, r.status, r.out)
			}
		}
	}
	wantSame(t, "the claims", u.run("claims"), before)
	wantNotIn(t, u.run("inbox"), "astray")
	wantSame(t, "the recipients", len(decode[api.Sent](u, "send", "--to", "raj", "--cc", "", "direct").Recipients), 1)
}
