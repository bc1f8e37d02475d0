package e2e

import (
	"os"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

const (
	busFolder  = ".claude/agent-mail"
	openWillow = "11111111-1111-4111-8111-111111111111"
	parseNews  = "3e5d700c-cd02-447f-92f2-c1510425edd7"
)

func TestImportDryRunCountsWhatAnImportStores(t *testing.T) {
	u := withBusMail(installUser(t, nil))
	const front = `{"id": 1, "project": "/src/app", "created": "2025-03-04T10:00:00Z", "from": "BlueLake", "to": ["RedFox"], "subject": "s"}`
	installWrite(u, installTree{"theirs/projects/app/messages/2025/03/1.md": "---json\n" + front + "\n---\n\nhello\n", "scratch/": ""})
	u = u.with("TMPDIR=" + u.Path("scratch"))
	for _, dir := range []string{"~/.claude/agent-mail", "~/theirs"} {
		const counts = "[messages,agents,claims,skipped]"
		dry := gjson.Get(u.run("import", dir, "--dry-run", "--json"), counts).Raw
		wantSame(t, "the dry run of "+dir, dry, gjson.Get(u.run("import", dir, "--json"), counts).Raw)
	}
	wantIn(t, u.run("import", "~/theirs", "--dry-run"), "found 1 message, 2 agents")
	left, err := os.ReadDir(u.Path("scratch"))
	check(t, err)
	wantSame(t, "what is left behind", len(left), 0)
}

func TestImportMatchesTheFixturesCounts(t *testing.T) {
	u := withBusMail(installUser(t, nil))
	source := installSnapshot(u)
	wantIn(t, u.run("import", "--dry-run"), "found 9 messages", "nothing was stored")
	u.wantFields("import", "messages", "9", "claims", "4", "known", "0", "skipped.#", "0")
	u.wantFields("import", "messages", "0", "agents", "0", "claims", "0", "known", "13")
	installWantTree(u, "after importing", source)

	u.wantFields("state", "totals.messages", "9", "totals.projects", "2", "totals.threads", "8",
		"messages.#(read==true)#|#", "2", `messages.#(delivery=="audit")#|#`, "1", `messages.#(meta.toSession)#|#`, "5",
		"messages.#.id", `["9","8","7","6","5","4","3","2","1"]`, `transfers.#.status`, `["declined"]`,
		"coordination.#.ownerStatus", `["offline","manual","offline"]`, "work.0.resourceKey", "release-1")
	receipts := u.run("receipts") + "\n" + u.run("receipts", "--project", "lib")
	for status, count := range map[string]int{"spooled": 9, "pushed": 7, "read": 2, "held": 2, "expired": 2} {
		if got := strings.Count(receipts, " "+status+" ["); got != count {
			t.Errorf("%d receipts are %s, want %d:\n%s", got, status, count, receipts)
		}
	}
	wantIn(t, u.run("claims"), "src/main.go", "src/util.go", "EXP-001")
	wantIn(t, u.run("claims", "--ended", "--all"), "old.go", "forced", "operator: stale")

	u.wantFields("inbox --unread --as OpenWillow", "messages.#", "3")
	u.wantFields("inbox --unread --as WittyPine --project lib", "messages.#", "0")
	u.wantFields("inbox --unread --as WarmIsland", "messages.#", "2")
	u.run("inbound", "--policy", "accept", "--as", "WarmIsland")
	u.wantFields("inbox --unread --as WarmIsland", "messages.#", "4")
}

func TestImportKeepsOldIDsWorking(t *testing.T) {
	u := withBusMail(installUser(t, nil))
	u.run("import")
	// A session is told its name only if it has peers, and the imported ones have long been silent.
	u.run("agents", "register", "--id", "peer")
	resumed := `{"hook_event_name":"UserPromptSubmit","session_id":"` + openWillow + `","cwd":"` + u.cwd + `"}`
	wantIn(t, u.exec(resumed, binary, "remind", "--harness", "claude").out, "Open Willow", "3 ")
	u.run("send", "--to", "33333333-3333-4333-8333-333333333333", "by session id")
	u.run("reply", "--as", "OpenWillow", parseNews, "by message id")
	wantIn(t, u.run("inbox", "--as", "WittyPine", "--project", "lib"), "by session id", "by message id")
	wantIn(t, u.run("thread", parseNews), "Parse()", "Callers updated.", "by message id")
	wantIn(t, u.run("work", "update", "--id", "0bc471b9-9416-4de5-aa20-ef77b2237fc3", "--state", "waiting"), "[waiting]")
	wantIn(t, u.run("release-claim", "--id", "4dcdc8b0-0c95-4e74-a268-7df01dd0bde9"), "EXP-001")
	for _, command := range []string{"renew", "release"} {
		wantIn(t, u.run(command, "--as", "OpenWillow", "3c97f0e8-e960-4b2a-b000-4c2805934774"), "src/main.go")
	}
}

func TestImportIsNotEchoedToSlack(t *testing.T) {
	t.Parallel()
	u, slack := newSlackUser(t)
	u.useSlackBot()
	withBusMail(u).run("start")
	u.wantFields("import", "messages", "9")
	u.run("send", "--as", "ana", "--to", "raj", "AFTERWARDS")
	awaitInSlack(t, slack, "AFTERWARDS")
	wantNotIn(t, shownInSlack(slack), "build 41", "Parse", "Callers", "review", "deploy", "native hello", "release-1")
}

func TestImportSaysWhatItLeftOut(t *testing.T) {
	u := installUser(t, nil)
	wantIn(t, installFails(u, "import").errs, "~/.claude/agent-mail", "no directory")
	wantIn(t, installFails(u, "import", ".").errs, "nothing to import")

	const inbox = busFolder + "/inbox/lib-9049d9a35e.jsonl"
	installWrite(withBusMail(u), installTree{inbox: installRead(u, inbox) + strings.Repeat("{\"ts\":\x1b[2J\n", 30)})
	r := u.try("import", u.Path(busFolder))
	wantIn(t, r.out, "imported 9 messages", "30 skipped")
	wantIn(t, r.errs, "inbox/lib-9049d9a35e.jsonl:2: it is cut short", ":21: ", "and 10 more")
	wantNotIn(t, r.errs, ":22: ", "\x1b")
	u.wantFields("import", "skipped.#", "30", "skipped.29.line", "31")
}

func TestImportOfAStoresOwnArchiveAddsNothing(t *testing.T) {
	u := withBusMail(installUser(t, nil)).with("AGENT_MAIL_ARCHIVE_PATH=~/archive")
	u.run("import")
	u.run("archive", "rebuild")
	u.wantFields("import "+u.Path("archive"), "messages", "0", "agents", "0", "claims", "0", "skipped.#", "0")
}
