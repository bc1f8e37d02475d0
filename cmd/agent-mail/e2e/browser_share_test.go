//go:build browser

package e2e

import (
	"archive/zip"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"agentmail/daemon/api"
	"agentmail/daemon/client"
)

func TestBrowserShareIsReadAndSearchedFromDisk(t *testing.T) {
	u := shareUser(t)
	const hostile = `</script><img src=x onerror="document.title='ran'"><script>document.title='ran'</script>`
	installWrite(u, installTree{"app/page.html": hostile, "app/photo.png": "\x00", "other/": ""})
	u.run("send", "--as", "bob", "--reply-to", "1", "--attach", "page.html", "--attach", "photo.png", strings.Repeat("filler ", 100)+"a quince (ripe)\n\n"+hostile)
	u.in(u.Path("other")).run("send", "--subject", hostile, "[x](javascript:alert(1)) a ripe pear")
	u.run("share", "export", "-o", "bundle")

	b := u.browse("file://" + u.Path("app/bundle/index.html"))
	b.shows(".facts", "3 messages in 2 threads")
	b.shows(".row", "Schema", hostile)
	b.shortcut("/")
	b.press("RIPE")
	b.shows(".tally", "2 results")
	b.press(` "quince (ripe" bob`)
	b.shows(".tally", "1 result")
	b.shows("mark", "quince (ripe")
	b.click(".cover", "")
	b.shows(".message strong", "frozen")
	b.shows(".message", hostile, "left out: photo.png")
	b.until(`document.title !== "ran" && !document.querySelector(".markdown :is(img, script)")`)

	b.eval(`window.open = (path) => location.assign(path)`) // the tab that we can see into
	b.click(".attachment", "page.html")
	b.until(`document.contentType === "text/plain" && document.title !== "ran"`)
	wantIn(t, b.text(), hostile)

	b.eval(`location.assign("../index.html#project=other&id=3")`)
	b.shows(".tally", "1 thread")
	b.shows(".message", "a ripe pear")
	b.until(`!document.querySelector(".markdown a")`)

	served := u.browse(sharePreview(u, "bundle") + "#q=quince&id=2")
	served.shows("mark", "quince")
	served.shows(".message strong", "frozen")

	u.shell("rm bundle/data/text-0.js")
	b.eval(`(location.hash = "q=pear", location.reload())`)
	b.shows(".problem", "data/text-0.js did not load")
}

// shareFill imports messages of about 500 bytes. The first 120 are one thread, and the rest come in fives.
func shareFill(u *user, messages int) {
	u.t.Helper()
	u.run("start")
	store := &client.Client{Paths: u.locations()}
	defer store.Close()
	start, project := api.At(time.Now().Add(-time.Hour)), u.Path("app")
	var batch api.Records
	for i := range messages {
		batch.Messages = append(batch.Messages, api.MessageRecord{
			UID: fmt.Sprint("m", i), Time: start + api.Time(i), Project: project, From: &api.AgentRef{Name: "alice", Project: project},
			Thread: fmt.Sprint("topic-", max(i, 119)/5), Subject: fmt.Sprint("Topic ", max(i, 119)/5),
			Body:       strings.Repeat("The parser in `src/token.go` is done, and **all** tests pass.\n", 8) + fmt.Sprintf("needle%dx", i),
			Deliveries: []api.DeliveryRecord{{Agent: api.AgentRef{Name: "bob", Project: project}}},
		})
		if len(batch.Messages) == 1000 || i == messages-1 {
			imported, err := api.Import.Call(u.t.Context(), store.Daemon(), api.Caller{}, batch)
			check(u.t, err)
			wantSame(u.t, "imported", imported.Messages, len(batch.Messages))
			batch = api.Records{}
		}
	}
}

func TestBrowserShareDrawsOnlyAPageOfALargeMailbox(t *testing.T) {
	u := shareUser(t)
	shareFill(u, 2500)
	wantIn(t, u.run("share", "export", "-o", "bundle"), "2501 messages")
	b := u.browse("file://" + u.Path("app/bundle/index.html"))
	b.until(`document.querySelectorAll(".row").length === 50`)
	b.click(".more button", "Show older")
	b.until(`document.querySelectorAll(".row").length === 100`)

	for _, needle := range []string{"needle2499x", "needle1000x", "needle70x"} {
		b.eval(`location.hash = "q=` + needle + `"`)
		b.shows("mark", needle)
		b.click(".cover", "")
		b.shows(".message[data-current]", needle)
	}
	b.until(`document.querySelectorAll(".message").length === 50`)
	b.click(".more button", "Show earlier")
	b.shows(".message", "needle0x")
	b.click(".more button", "Show later")
	b.until(`document.querySelectorAll(".message").length === 120`)
}

// It is here since `make test` may need nothing but Go, make and git.
func TestBrowserShareIsDecryptedByAge(t *testing.T) {
	u := shareUser(t)
	program, err := exec.LookPath("age")
	if err != nil {
		t.Fatal("there is no age on PATH; install the package age")
	}
	recipient := strings.TrimSpace(u.shell(`"$1"-keygen -o ../identity 2>/dev/null; "$1"-keygen -y ../identity`, program))
	u.run("share", "export", "-o", "bundle", "--age-recipient", recipient)
	plain := u.exec("", program, "--decrypt", "-i", "../identity", "bundle.zip.age")
	wantSame(t, "what age says", plain.errs, "")
	archive, err := zip.NewReader(strings.NewReader(plain.out), int64(len(plain.out)))
	check(t, err)
	check(t, os.CopyFS(u.Path("app/unzipped"), archive))
	u.run("share", "verify", "unzipped")
	wantIn(t, shareContent(u, "unzipped"), "frozen")

	// And the other way about.
	r := u.exec(plain.out, program, "-r", recipient, "-o", "theirs.zip.age")
	wantSame(t, "what age says", r.errs, "")
	wantIn(t, u.run("share", "decrypt", "theirs.zip.age", "-i", "../identity"), "theirs matches its manifest")
}
