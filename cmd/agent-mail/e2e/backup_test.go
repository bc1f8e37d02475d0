package e2e

import (
	"archive/zip"
	"bytes"
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"agentmail/daemon/api"
	"agentmail/daemon/data"
)

type restoreResult struct{ Kept data.Kept }

func TestNoAcknowledgedMailFallsOutsideABackup(t *testing.T) {
	t.Parallel()
	u := newUser(t).with("AGENT_MAIL_MESSAGE_RATE_LIMIT_PER_MINUTE=0")
	u.run("start")
	check(t, os.WriteFile(filepath.Join(u.cwd, "trace.log"), []byte("attached"), 0o600))
	u.run("send", "--attach", "trace.log", "first")

	var mu sync.Mutex
	var acknowledged []string
	sentSoFar := func() []string {
		mu.Lock()
		defer mu.Unlock()
		return acknowledged[:len(acknowledged):len(acknowledged)]
	}
	var done atomic.Bool
	var senders sync.WaitGroup
	for sender := range 3 {
		senders.Go(func() {
			for i := 0; !done.Load(); i++ {
				body := fmt.Sprint(sender, "/", i)
				if r := u.try("send", body); r.status != 0 {
					t.Errorf("a send failed: %s", r.errs)
					return
				}
				mu.Lock()
				acknowledged = append(acknowledged, body)
				mu.Unlock()
			}
		})
	}
	stop := func() { done.Store(true); senders.Wait() }
	defer stop()
	flow := func() {
		from := len(sentSoFar())
		eventually(t, "more mail has been sent", func() bool { return len(sentSoFar()) >= from+6 })
	}
	flow()
	before := sentSoFar()
	backup := decode[data.Backup](u, "backup", "--label", "under load")
	flow()
	kept := decode[restoreResult](u, "restore", filepath.Base(backup.File), "--yes").Kept
	flow()
	stop()

	ids := map[int64]string{}
	bodiesIn := func(u *user) map[string]bool {
		found := map[string]bool{}
		for _, m := range decode[api.Inbox](u, "inbox", "--limit", "0").Messages {
			if was, used := ids[m.ID]; used && was != m.Body {
				t.Errorf("the id %d was given to both %s and %s", m.ID, was, m.Body)
			}
			ids[m.ID], found[m.Body] = m.Body, true
		}
		return found
	}
	unpacked := func(file string) map[string]bool {
		other := newUser(t).in(u.cwd)
		other.run("restore", "--yes", file)
		wantSame(t, "the attachment", other.run("attachment", "1"), "attached")
		return bodiesIn(other)
	}
	saved, replaced, live := unpacked(backup.File), unpacked(kept.Backup.File), bodiesIn(u)
	for i, body := range sentSoFar() {
		if (i < len(before) && (!saved[body] || !live[body])) || (!replaced[body] && !live[body]) {
			t.Errorf("%s was acknowledged, and is lost", body)
		}
	}
	wantSame(t, "some mail was undone", len(live) <= len(sentSoFar()), true)
	wantSame(t, "the daemon", u.run("notify", "--message", "still here")[:8], "spooled ")
	wantIn(t, u.run("backup", "list"), `labelled "before restore"`, `labelled "under load"`)
}

// rezip copies a zip, letting change alter each entry.
func rezip(t *testing.T, from []byte, change func(name string, content []byte) (string, []byte)) []byte {
	source, err := zip.NewReader(bytes.NewReader(from), int64(len(from)))
	check(t, err)
	var out bytes.Buffer
	target := zip.NewWriter(&out)
	for _, entry := range source.File {
		r, err := entry.Open()
		check(t, err)
		content, err := io.ReadAll(r)
		check(t, err)
		name, content := change(entry.Name, content)
		w, err := target.Create(name)
		check(t, err)
		_, err = w.Write(content)
		check(t, err)
	}
	check(t, target.Close())
	return out.Bytes()
}

func TestABadBackupIsRefusedAndChangesNothing(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.run("send", "old")
	file := decode[data.Backup](u, "backup").File
	good, err := os.ReadFile(file)
	check(t, err)
	u.run("send", "new")
	replacing := func(old, with string) []byte {
		return rezip(t, good, func(name string, content []byte) (string, []byte) {
			return strings.Replace(name, old, with, 1), bytes.Replace(content, []byte(old), []byte(with), 1)
		})
	}
	for says, content := range map[string][]byte{
		"not a whole zip":      good[:len(good)/2],
		"is not a whole zip ":  nil,
		"not a backup":         replacing("manifest.json", "other.json"),
		"leaves its directory": replacing("mail.db", "../../mail.db"),
		"is damaged":           replacing("SQLite format 3", "SQLite format 4"),
		"newer agent-mail":     replacing(`"format": `, `"format": 9`),
	} {
		check(t, os.WriteFile(u.Path("bad.zip"), content, 0o600))
		wantFailure(t, u.try("restore", "--yes", u.Path("bad.zip")), says, "nothing was changed")
	}
	wantFailure(t, u.try("restore", file), "add --yes")
	wantIn(t, u.run("doctor", "restore", file, "--dry-run"), "would replace the present 2 messages")
	wantSame(t, "the mail", len(u.storedBodies()), 2)
	left, _ := filepath.Glob(filepath.Join(u.locations().State, ".agent-mail-*"))
	wantSame(t, "scratch directories", len(left), 0)
	wantSame(t, "backups", len(decode[struct{ Backups []data.Backup }](u, "doctor", "backups").Backups), 1)
}

func TestACorruptStoreIsReportedAndKept(t *testing.T) {
	t.Parallel()
	for name, offset := range map[string]int{"its header": 0, "its pages": 12 * 4096} {
		u := newUser(t)
		u.run("send", "saved")
		file, database := decode[data.Backup](u, "backup").File, u.locations().Database
		spoilt, err := os.ReadFile(database)
		check(t, err)
		copy(spoilt[offset:], bytes.Repeat([]byte("rot "), 20*1024))
		check(t, os.WriteFile(database, spoilt, 0o600))

		r := u.try("doctor")
		wantSame(t, "doctor's status with damage to "+name, r.status, 1)
		wantIn(t, r.out, "agent-mail restore")
		wantSame(t, "repair's status", u.try("doctor", "repair", "--yes").status, 1)
		after, err := os.ReadFile(database)
		check(t, err)
		wantSame(t, "the damaged part is as it was", bytes.Equal(after[offset:][:80*1024], spoilt[offset:][:80*1024]), true)

		kept := decode[restoreResult](u, "restore", "--yes", file).Kept
		wantSame(t, "it is kept", kept.Damaged != "" || kept.Backup.Damage != "", true)
		wantIn(t, u.run("inbox"), "saved")
	}
}

func TestRepairMendsWhatDoctorFindsAndLosesNoMail(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	for _, name := range []string{"ana", "raj"} {
		u.run("agents", "register", "--id", name)
	}
	u.run("send", "--as", "ana", "--to", "raj", "apples")
	u.run("send", "--as", "raj", "--to", "ana", "pears")
	u.run("claim", "--as", "ana", "a.go")
	wantSame(t, "at first", u.run("doctor", "repair"), "nothing needs repair")
	u.onStore(`DELETE FROM agents WHERE name = 'raj'; DELETE FROM threads WHERE id = 1; UPDATE projects SET messages = 9;
		INSERT INTO blobs VALUES ('stray', x'00'); UPDATE claims SET ended_at = 1; INSERT INTO messages_text (messages_text) VALUES ('delete-all')`)

	r := u.try("doctor", "check")
	wantSame(t, "doctor's status", r.status, 1)
	wantIn(t, r.out, "ok    integrity", "FAIL  orphans", "FAIL  search", "FAIL  totals", "FAIL  claims", "agent-mail doctor repair")
	wantIn(t, u.run("doctor", "repair", "--dry-run"), "not in the search index")
	wantFailure(t, u.try("doctor", "repair"), "add --yes")
	wantIn(t, u.run("doctor", "repair", "--yes", "--backup-dir", u.Path("safe")), "saved "+u.Path("safe"), "mended")
	wantNotIn(t, u.run("doctor"), "FAIL")
	wantIn(t, u.run("search", "apples OR pears"), "from ana: apples", "from unknown (unverified) [crossed with 1]: pears")

	u.onStore("UPDATE messages SET body = 'plums' WHERE id = 1")
	wantIn(t, u.run("doctor", "repair", "--yes"), "does not have the words")
	wantIn(t, u.run("search", "plums"), "plums")
}

func TestResetKeepsABackupUnlessToldNotTo(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.run("start")
	u.run("send", "precious")
	wantFailure(t, u.try("reset"), "add --yes")
	saved := decode[data.Kept](u, "reset", "--yes").Backup
	wantSame(t, "the inbox", u.run("inbox"), "inbox empty")
	wantIn(t, u.run("send", "afresh"), "Sent 2")
	wantSame(t, "with no backup", u.run("clear-and-reset-everything", "--force", "--no-archive"), "the store is empty")
	u.run("restore", "--yes", saved.File)
	wantIn(t, u.run("inbox"), "precious")
}

func TestPruneGivesTheSpaceBack(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.run("start")
	u.run("agents", "register", "--id", "ana")
	big := make([]byte, 2<<20)
	_, _ = rand.Read(big) // it never fails
	check(t, os.WriteFile(filepath.Join(u.cwd, "big.bin"), big, 0o600))
	u.run("send", "--to", "ana", "--attach", "big.bin", "dealt with")
	u.run("mark-read", "--as", "ana", "1")
	u.run("send", "--to", "ana", "unread")

	wantFailure(t, u.try("prune"), "--older-than is required")
	for _, age := range []string{"90", "6m"} { // meant as days and as months
		wantFailure(t, u.try("prune", "--older-than", age), "90d")
		wantFailure(t, u.try("config", "set", "retention", age), "90d")
	}
	wantSame(t, "too young", decode[data.Pruned](u, "prune", "--older-than", "1h", "--dry-run"), data.Pruned{})
	wantSame(t, "a dry run", decode[data.Pruned](u, "prune", "--older-than", "0", "--dry-run"), data.Pruned{Deleted: 1, Kept: 1})
	wantIn(t, u.run("prune", "--older-than", "0"), "deleted 1 message and freed")
	info, err := os.Stat(u.locations().Database)
	check(t, err)
	wantSame(t, "the file is smaller than the attachment was", info.Size() < int64(len(big)), true)
	wantSame(t, "search", u.run("search", "dealt"), "no mail matches")
	wantSame(t, "afterwards", u.run("doctor", "repair"), "nothing needs repair")
}

func TestRepairRebuildsTheArchiveAndItsSpellingsAreBackups(t *testing.T) {
	t.Parallel()
	u := newUser(t).with("AGENT_MAIL_ARCHIVE_PATH=~/archive")
	u.run("send", "kept twice")
	u.run("archive", "rebuild")
	wantIn(t, u.run("doctor"), "ok    archive")
	files, _ := filepath.Glob(u.Path("archive/projects/*/messages/*/*/1.md"))
	wantSame(t, "its files", len(files), 1)
	check(t, os.Remove(files[0]))
	wantIn(t, u.try("doctor").out, "FAIL  archive")
	wantIn(t, u.run("doctor", "repair", "--yes"), "mended")
	wantIn(t, u.run("doctor"), "ok    archive")

	file := decode[data.Backup](u, "archive", "save", "--label", "nightly").File
	wantIn(t, u.run("archive", "list", "--json"), file)
	wantIn(t, u.run("archive", "restore", file, "--force"), "restored "+file)
}

func TestDoctorNoticesThatTheStoreHasStartedAfresh(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.run("send", "precious")
	u.run("backup", "--label", "nightly")
	check(t, os.Truncate(u.locations().Database, 0))
	wantIn(t, u.try("doctor").out, "FAIL  history", "agent-mail restore")
	u.run("restore", "--yes", "nightly")
	wantIn(t, u.run("inbox"), "precious")
	u.run("reset", "--yes")
	wantNotIn(t, u.run("doctor"), "history")
}
