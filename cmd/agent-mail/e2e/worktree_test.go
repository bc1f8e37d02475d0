package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"agentmail/daemon/api"
	"agentmail/integrations/harness"
)

// claimedFiles lists the full paths of the project's claims, in order.
func claimedFiles(u *user) (files []string) {
	u.t.Helper()
	for _, claim := range decode[api.ClaimList](u, "claims").Claims {
		for _, p := range claim.Paths {
			files = append(files, p.Checkout+"/"+p.Path)
		}
	}
	slices.Sort(files)
	return files
}

func TestEveryToolSetActsWhereItsSessionIsNow(t *testing.T) {
	t.Parallel()
	u := guardRepository(t)
	main, side := u.cwd, u.Path("side")
	guardGit(u, "worktree", "add", side)
	installWrite(u, installTree{"side/x.go": "changed"})
	ana := u.editor("ana")
	moveTo := func(dir string) {
		installWrite(u, installTree{fmt.Sprintf(".claude/sessions/%d.json", ana.process.Process.Pid): harness.JSON(map[string]string{"cwd": dir})})
	}
	wantClaimed := func(files ...string) {
		t.Helper()
		wantSame(t, "the claimed files", strings.Join(claimedFiles(u), " "), strings.Join(files, " "))
	}
	serve := func(set string) mailboxClient {
		conn := ana.serve("--tools", set)
		return u.mailboxClient(connectMCP(t, "claude-code", &sdk.IOTransport{Reader: conn, Writer: closedByReader{conn}}))
	}
	session, mailbox, team := ana.mcp(), serve("mailbox"), serve("team")
	mailbox.register("ana")
	u.run("claim", "--as", "alice", "src/y.go")
	u.in(side).run("claim", "--as", "alice", "theirs.go", "--ttl", "1h")

	moveTo(side)
	team.do("checkReservation", `{"path":"/theirs.go"}`).has("agentId", "alice")
	team.fails("reserveFile", `{"path":"/theirs.go"}`, "FILE_RESERVATION_CONFLICT")
	session.call("claim_path", `{"path":"src/y.go"}`)
	u.run("release", "--as", "alice", "--all")
	mailbox.as("ana", "file_reservation_paths", `"paths":["b.go"]`)
	mailbox.do("file_reservation_paths", `{"agent_name":"ana","paths":["c.go"]}`)
	mailbox.do("file_reservation_paths", `{"project_key":"$P/src","agent_name":"ana","paths":["d.go","$P/full.go"]}`)
	team.do("reserveFile", `{"path":"/e.go"}`)
	wantClaimed(main+"/full.go", side+"/b.go", side+"/c.go", side+"/e.go", side+"/src/d.go", side+"/src/y.go")
	mailbox.as("ana", "release_file_reservations", `"paths":["b.go"]`).has("released", "1")
	sent := mailbox.send("ana", `"to":["alice"],"body_md":"see","attachment_paths":["x.go"]`).at("id")
	wantSame(t, "the attachment", u.run("attachment", sent, "x.go"), "changed")

	team.do("releaseAllReservations", `{}`)
	moveTo(main)
	session.call("claim_path", `{"path":"back.go"}`)
	moveTo(u.Path("removed"))
	session.call("claim_path", `{"path":"gone.go"}`)
	wantClaimed(main+"/back.go", main+"/gone.go")
}
