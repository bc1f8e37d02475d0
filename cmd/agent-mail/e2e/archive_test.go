package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

// archived returns what the last commit of the archive in ~/archive holds.
func (u *user) archived() string {
	return u.exec("", "git", "-C", u.Path("archive"), "grep", "-h", "", "HEAD").out
}

func (u *user) awaitArchived(text string) {
	u.t.Helper()
	eventually(u.t, "the archive holds "+text, func() bool { return strings.Contains(u.archived(), text) })
}

func TestArchiveByTheDaemonImportsIntoAnEmptyHome(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	// None of the user's own git set-up may have a say.
	check(t, os.MkdirAll(u.Path(".config/git"), 0o700))
	check(t, os.WriteFile(u.Path(".config/git/ignore"), []byte("*.md\n"), 0o600))
	check(t, os.WriteFile(u.Path(".gitconfig"), []byte("[commit]\ngpgSign = true\n[user]\nname = someone\n[core]\nautocrlf = true\n"), 0o600))
	u.run("agents", "register", "--id", "ana")
	u.run("agents", "register", "--id", "raj")
	u.run("send", "--as", "ana", "--to", "raj", "--subject", "History", "--ack", "from before it was on")
	crashed := u.with("GIT_DIR="+u.Path("elsewhere"), "GIT_INDEX_FILE="+u.Path("index")).childDaemon()
	u.run("config", "set", "archive_path", "~/archive")
	u.awaitArchived("from before it was on")
	u.run("reply", "--as", "raj", "1", "as it comes")
	u.awaitArchived("as it comes")

	check(t, crashed.Process.Kill())
	_ = crashed.Wait()
	u.run("ack", "--as", "raj", "1")
	u.run("start")
	u.awaitArchived("acknowledged_at")
	wantSame(t, "the author", u.exec("", "git", "-C", u.Path("archive"), "log", "-1", "--format=%an %G?").out, "agent-mail N\n")
	wantIn(t, u.run("archive", "rebuild"), "archived 2 messages in "+u.Path("archive")+" (0 files changed)")

	fresh := newUser(t).in(u.cwd)
	wantIn(t, fresh.run("import", u.Path("archive")), "2 messages, 2 agents")
	thread := func(u *user) string { return gjson.Get(u.run("thread", "1", "--json"), "messages").Raw }
	wantIn(t, thread(u), "as it comes")
	wantSame(t, "the thread", thread(fresh), thread(u))
}

func TestArchiveKeepsWhatIsPrunedOrReset(t *testing.T) {
	t.Parallel()
	u := newUser(t).with("AGENT_MAIL_ARCHIVE_PATH=~/archive")
	u.run("agents", "register", "--id", "ana")
	u.run("send", "--to", "ana", "--thread", "T", "to be pruned")
	u.run("mark-read", "--as", "ana", "1")
	u.run("archive", "rebuild")
	u.run("prune", "--older-than", "0")
	wantNotIn(t, u.run("inbox", "--all"), "to be pruned")
	u.run("send", "--to", "ana", "--thread", "T", "to be reset")
	u.run("start")
	u.awaitArchived("to be reset")
	u.run("reset", "--yes")
	u.run("send", "--thread", "T", "afterwards")
	u.run("stop")
	wantIn(t, u.archived(), "\nto be pruned\n", "\nto be reset\n", "\nafterwards\n", "cli: to be pruned\n", "cli: afterwards\n", `"removed": true`)
}

func TestArchiveIsWrittenBeforeMailLeavesTheStore(t *testing.T) {
	t.Parallel()
	u := newUser(t).with("AGENT_MAIL_ARCHIVE_PATH=~/archive")
	u.run("agents", "register", "--id", "ana")
	backup := gjson.Get(u.run("backup", "--json"), "file").Str
	u.run("send", "--to", "ana", "to be pruned")
	u.run("mark-read", "--as", "ana", "1")
	wantFailure(t, u.with("AGENT_MAIL_ARCHIVE_PATH=storage").try("prune", "--older-than", "0"), "nothing was deleted")
	wantIn(t, u.run("prune", "--older-than", "0"), "deleted 1 message")
	u.run("send", "--to", "ana", "to be replaced")
	u.run("restore", backup, "--yes")
	u.run("send", "--to", "ana", "to be reset")
	u.run("reset", "--yes", "--no-backup")
	wantIn(t, u.archived(), "\nto be pruned\n", "\nto be replaced\n", "\nto be reset\n")
}

func TestArchiveByServe(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.run("start") // it knows nothing of the archive
	client := u.with("AGENT_MAIL_ARCHIVE_PATH=~/archive/").serve("ana", "raj")
	client.do("sendMessage", `{"from":"ana","to":"raj","subject":"Last words","body":{"text":"just before closing"}}`)
	check(t, client.Close())
	wantIn(t, u.archived(), "just before closing")
}

func TestArchiveProblemsNameTheWayOut(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	wantFailure(t, u.try("archive", "remake"), "remake")
	wantFailure(t, u.try("archive", "rebuild"), "config set archive_path")
	wantFailure(t, u.with("AGENT_MAIL_ARCHIVE_PATH=storage").try("archive", "rebuild"), `"storage" is relative`)
	wantFailure(t, u.with("AGENT_MAIL_ARCHIVE_PATH=~/archive", "PATH=/nowhere").try("archive", "rebuild"), "needs git")

	check(t, os.MkdirAll(u.Path("theirs/projects/app/messages"), 0o700))
	u.with("AGENT_MAIL_ARCHIVE_PATH=~/theirs").run("start")
	eventually(t, "status tells of it", func() bool {
		r := u.try("status")
		return strings.Contains(r.out+r.errs, "'agent-mail import "+u.Path("theirs")+"'")
	})
	u.run("send", "mail goes on")
	entries, err := filepath.Glob(u.Path("theirs/*"))
	check(t, err)
	wantSame(t, "what is in their directory", len(entries), 1)
}
