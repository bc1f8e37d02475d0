package e2e

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"
)

func TestC1OneOfTwentyProcessesWins(t *testing.T) {
	withAndWithoutDaemon(t, func(t *testing.T, u *user) {
		results := make([]result, 20)
		var all sync.WaitGroup
		for i := range results {
			all.Go(func() { results[i] = u.try("claim", "go.mod", "--owner", fmt.Sprint("agent", i)) })
		}
		all.Wait()
		winner := submatch(t, `\A1 file go.mod — (agent\d+) \S+\z`, u.run("claims"))
		for i, r := range results {
			if fmt.Sprint("agent", i) == winner {
				wantSame(t, "the winner's status", r.status, 0)
			} else {
				wantFailure(t, r, "go.mod is claimed by "+winner+" (1)")
			}
		}
	})
}

func TestC2AKilledHolderBlocksNobody(t *testing.T) {
	withAndWithoutDaemon(t, func(t *testing.T, u *user) {
		w := u.window("claude")
		holder := w.mcp()
		name := holder.name()
		holder.call("claim_path", `{"path":"a","ttl_seconds":3600}`)
		holder.call("claim_path", `{"path":"b"}`)
		wantFailure(t, u.try("claim", "a", "--owner", "next"), name)
		waiter := u.background(binary, "wait", "--path", "b", "--timeout", "1m")

		w.close()
		r := u.try("claim", "a", "--owner", "next")
		wantIn(t, r.out+r.errs, "1 file claimed", "took over claim 1 (a) from "+name)
		check(t, waiter.Wait())
		wantIn(t, u.run("claims"), "[owner offline]")
		wantIn(t, u.run("coordination", "list", "--json"), `"condition":"owner-offline","recoverable":true`)
		wantIn(t, u.run("coordination", "recover", "2"), "recovered 2 app/edit-set:b", "its owner was offline")
	})
}

func TestM7SessionsShareClaims(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	setUp := u.exec("", "/bin/sh", "-ec", `git init -q; git -c user.name=t -c user.email=t@example.com commit -q --allow-empty -m start
		git worktree add -q ../feature; mkdir src`)
	wantSame(t, "git's status, with "+setUp.errs, setUp.status, 0)
	root, below, linked := u.mcp(), u.in(u.Path("app", "src")).mcp(), u.in(u.Path("feature")).mcp()

	below.call("claim_path", `{"path":"a.go"}`, "\n  src/a.go")
	root.refuses("claim_path", `{"path":"src"}`, "FILE_RESERVATION_CONFLICT", below.name())
	linked.call("claim_path", `{"path":"src/a.go"}`, "1 file claimed", "\nsrc/a.go is also claimed, in another checkout, by "+below.name())
	root.call("list_claims", `{}`, below.name(), linked.name())
}

func TestM10ClaimsOutliveTheServerAndAResume(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	w := u.window("claude")
	w.prompt("s1")
	tools := w.mcp()
	name := tools.name()
	tools.call("claim_path", `{"path":"a"}`)
	check(t, tools.Close())
	wantFailure(t, u.try("check", "a"), name)
	wantIn(t, w.run("check", "a"), "your claim 1")

	w.close()
	wantSame(t, "while it is away", u.run("check", "a"), "free")
	w = u.window("claude")
	w.prompt("s1")
	wantFailure(t, u.try("check", "a"), name)
	w.mcp().call("release_claim", `{"claim_id":"1"}`, "released 1 file a — "+name)
}

func TestMCPClaimTools(t *testing.T) {
	t.Parallel()
	u, alice, bob := mcpPair(t)
	bob.call("list_claims", `{}`, "no active claims")
	wantSame(t, "the grant", alice.call("claim_path", `{"paths":["a.go","./b.go"],"reason":"rename","ttl_seconds":7200}`), "2 files claimed (claim 1):\n  a.go\n  b.go")
	alice.call("claim_path", `{"path":"*.go"}`, "1 glob claimed (claim 2)")
	bob.refuses("claim_path", `{"paths":["c.md","b.go"]}`, "FILE_RESERVATION_CONFLICT",
		`b.go is claimed by alice (1); active, 1h left, in a claim on a.go, b.go, reason "rename"; `, "alice (2)", "you will be told when the holder lets go")
	submatch(t, `\A1 file a.go, b.go — alice \[\S+\] \[reason "rename"\] \[expires \S+\]\n2 glob \*\.go — alice \[\S+\]\z`, bob.call("list_claims", `{}`))
	bob.refuses("release_claim", `{"claim_id":"1"}`, "FORBIDDEN", "alice")
	alice.call("release_claim", `{"claim_id":1}`, "released 1 file a.go, b.go — alice")
	bob.call("check_inbox", `{}`, "You can try again")

	bob.refuses("recover_coordination", `{"coordination_id":"2"}`, "FORBIDDEN", "authority")
	bob.call("recover_coordination", `{"coordination_id":"2","authority":"the user"}`, "force-released 2 app/edit-set:*.go — alice (session-alice; pid ")

	alice.call("claim_path", `{"paths":"[1]","directory":true,"shared":true}`, "1 directory claimed (claim 3):\n  [1]")
	bob.call("claim_path", `{"paths":"[\"[1]/x\"]","shared":true}`, "\n  [1]/x")
	for _, bad := range []string{`{}`, `{"paths":[]}`, `{"path":"a","paths":["b"]}`, `{"paths":[{}]}`, `{"path":"../a"}`} {
		bob.refuses("claim_path", bad, "INVALID_ARGUMENT")
	}

	check(t, os.MkdirAll(u.Path("app", "lab-notebook", "experiments"), 0o700))
	alice.call("claim_experiment", `{}`, "EXP-001 claimed (claim 5). ")
	bob.call("claim_experiment", `{"notebook":"lab-notebook"}`, "EXP-002 claimed")
	submatch(t, `\A6 app/experiment-number:EXP-002 — bob \(session-bob; pid \d+\) \[awaiting-materialization\] \[owner live; last seen \S+\] \[updated \S+\]\z`,
		alice.call("list_coordination", `{"all_projects":true,"kind":"experiment-claim","owner":"session-bob"}`))
	alice.call("list_coordination", `{"condition":"owner-offline"}`, "no active coordination")
	u.run("claim", "z", "--owner", "ci")
	alice.call("list_claims", `{}`, "[owner manual]")
}

func TestMCPWorkTools(t *testing.T) {
	t.Parallel()
	_, alice, bob := mcpPair(t)
	const issue = `{"resource_type":"issue","resource_key":42,"activity":"reading"}`
	submatch(t, `\Aacquired 1 app/issue:42 — alice \[working\] — reading \[updated \S+\]\z`, alice.call("acquire_work", issue))
	bob.refuses("acquire_work", issue, "FILE_RESERVATION_CONFLICT", "issue:42 is being worked by alice (1)", "request a transfer")
	bob.call("list_sessions", `{}`, "{poll,claims,work,receipts}", "[work:issue:42]")
	alice.call("update_work", `{"work_id":"1","state":"waiting"}`, "updated 1 ", "[waiting] — reading")
	alice.call("update_work", `{"work_id":"1","activity":""}`, "[waiting] [updated")
	bob.refuses("update_work", `{"work_id":"1","state":"working"}`, "FORBIDDEN")
	bob.refuses("release_work", `{"work_id":"1"}`, "FORBIDDEN")
	bob.call("list_work", `{"owner":"alice","resource_type":"issue"}`, "1 app/issue:42")
	bob.call("list_work", `{"resource_type":"plan"}`, "no active work")
	bob.refuses("list_work", `{"project":".","all_projects":true}`, "INVALID_ARGUMENT")

	bob.call("list_coordination_transfers", `{}`, "no coordination transfers")
	submatch(t, `\A\{"status":"requested","request_id":"1","holder":"alice","deadline":"\S+"\}\z`,
		bob.call("request_coordination_transfer", `{"coordination_id":"1","reason":"I have the fix","timeout_seconds":600}`))
	alice.call("check_inbox", `{}`, "in request 1", "I have the fix")
	answer := alice.call("respond_coordination_transfer", `{"request_id":"1","decision":"accept","message":"yours"}`)
	wantSame(t, "the transfer", gjson.Get(answer, "[id,coordinationId,status,response,actualOwner.sessionId]").Raw, `["1","1","accepted","yours","session-bob"]`)
	wantSame(t, "the list", bob.call("list_coordination_transfers", `{}`), answer)
	bob.call("release_work", `{"work_id":"1"}`, "released 1 app/issue:42 — bob")
}

func TestMCPPagesClaims(t *testing.T) {
	t.Parallel()
	_, alice, bob := mcpPair(t)
	const claims = 40
	for i := range claims - 1 {
		alice.call("claim_path", fmt.Sprintf(`{"path":"f%d","reason":%q}`, i, strings.Repeat("é", 1000)))
	}
	// One claim alone is longer than a page.
	paths := make([]string, 200)
	for i := range paths {
		paths[i] = fmt.Sprintf(`"%0200d"`, i)
	}
	alice.call("claim_path", `{"paths":[`+strings.Join(paths, ",")+`]}`, "200 files claimed")

	var ids []string
	for offset := "0"; offset != ""; {
		page := bob.call("list_claims", `{"offset":`+offset+`}`)
		_, offset, _ = strings.Cut(page, "call again with offset ")
		for line := range strings.Lines(page) {
			if id, _, isClaim := strings.Cut(line, " file "); isClaim {
				ids = append(ids, id)
				wantSame(t, "the next claim", id, fmt.Sprint(len(ids)))
			}
		}
	}
	wantSame(t, "claims over all pages", len(ids), claims)
}
