package e2e

import (
	"crypto/rand"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"filippo.io/age"

	"agentmail/configs"
	"agentmail/daemon/web/share"
)

func TestShareLeavesOutSecretsBlindCopiesAndPaths(t *testing.T) {
	u := shareUser(t)
	var planted []string
	plant := func(prefix string) string {
		planted = append(planted, rand.Text())
		return prefix + planted[len(planted)-1]
	}
	// Ours have no shape to be known by.
	made := u.run("token")
	settings, ours := "", made
	for _, key := range configs.Keys() {
		if key.Secret {
			value := plant("")
			settings, ours = settings+key.Name+" = '"+value+"'\n", ours+" "+value
		}
	}
	planted = append(planted, made)
	u.writeSettings(settings)

	text, binary := plant("ghp_")+".env", plant("glpat-")+".png"
	installWrite(u, installTree{
		"app/" + text:   "HOST=kept\nDB_PASSWORD=" + plant("") + "\n-----BEGIN PRIVATE" + " KEY-----\n" + plant("") + "\n-----END PRIVATE KEY-----\n" + ours,
		"app/" + binary: "\x89PNG\x00" + plant(""),
	})
	u.run("agents", "register", "--id", "blindreader")
	u.run("send", "--as", "alice", "--to", "bob", "--bcc", "blindreader", "--subject", "key "+plant("sk-ant-"), "--thread", plant("ghs_"), "--type", plant("ghu_"),
		"--idempotency-key", plant(""), "--attach", text, "--attach", binary,
		strings.Repeat("x ", 70)+plant("xoxb-")+" [db](postgres://app:"+plant("")+"@db/x) "+ours+" in "+u.Path("app/main.go")+" and "+u.Path("notes"))
	u.run("send", "--from", plant("gho_"), "--to", "bob", "labelled")
	u.run("send", "--as", "alice", "--bcc", "blindreader", "only blind")
	u.run("inbox", "--as", "blindreader")

	report := u.run("share", "export", "--output", "bundle")
	wantIn(t, report, "4 messages and 1 attachment from all projects", "1 private key", "2 passwords", "configured secrets", "the home directory in 2 paths",
		`Left out "[REDACTED]" of message 2: it cannot be scrubbed as text`, "not signed")
	content := shareContent(u, "bundle")
	wantIn(t, content, "HOST=kept", "in app/main.go and ~/notes", "labelled", "undisclosed recipients", "frozen")
	wantNotIn(t, report+content, append(planted, "blindreader", u.Dir, filepath.Base(u.Dir))...)

	wantIn(t, u.run("share", "export", "--output", "bundle", "--scrub-preset", "strict"), "the text of 4 messages, 2 attachments")
	content = shareContent(u, "bundle")
	wantIn(t, content, "Schema")
	wantNotIn(t, content, append(planted, "HOST=kept", "frozen", "labelled", "attachments/")...)
	wantFailure(t, u.try("share", "export", "--output", "bundle", "--scrub-preset", "none"), "standard or strict")
}

func TestShareUpdateRepeatsTheChoicesAndTheSignature(t *testing.T) {
	u := shareUser(t)
	installWrite(u, installTree{"other/": ""})
	other := u.in(u.Path("other"))
	other.run("send", "--subject", "Elsewhere", "x")
	key := u.Path("keys", "signing.key")
	u.run("share", "export", "-o", "bundle", "--project", "app", "--project", ".", "--scrub-preset", "strict", "--signing-key", key)
	info, err := os.Stat(key)
	check(t, err)
	wantSame(t, "the key's mode", info.Mode().Perm(), 0o600)
	wantIn(t, u.run("share", "verify", "bundle"), "does not show who made it")

	u.run("send", "--subject", "Later", "hidden words")
	wantIn(t, u.run("share", "update", "bundle"), "2 messages and 0 attachments from app")
	wantIn(t, u.run("share", "verify", "bundle", "--public-key", key+".pub"), "signed by the key that you gave")
	before := shareContent(u, "bundle")
	wantIn(t, before, "Later")
	wantNotIn(t, before, "Elsewhere", "hidden words", u.Dir)

	check(t, os.Rename(key, key+".moved"))
	wantFailure(t, u.try("share", "update", "bundle"), "--signing-key")
	wantFailure(t, u.try("share", "update", "bundle", "--signing-key", key), "--signing-key")
	wantSame(t, "the bundle is as it was", shareContent(u, "bundle") == before, true)
	m := decode[share.Manifest](u, "share", "update", "bundle", "--signing-key", key+".moved")
	u.run("share", "verify", "bundle", "--public-key", share.FormatKey(m.PublicKey))
	wantFailure(t, u.try("share", "verify", "bundle", "--public-key", ""), "public key")

	u.shell(`printf ' ' >>bundle/data/list-0.js`)
	wantFailure(t, u.try("share", "verify", "bundle"), `changed: "data/list-0.js"`)

	other.run("products", "link", "shop")
	u.run("share", "export", "-o", "bundle", "--product", "shop")
	wantIn(t, u.run("share", "update", "bundle"), "1 message and 0 attachments from the product shop")
	wantIn(t, u.run("share", "verify", "bundle"), "anyone could have made it")
}

func TestShareReplacesOnlyBundles(t *testing.T) {
	u := shareUser(t)
	installWrite(u, installTree{"app/site/manifest.json": `{"name": "my site"}`, "app/file": "mine"})
	for _, output := range []string{"site", "file", "."} {
		wantFailure(t, u.try("share", "export", "-o", output), "is not a bundle")
	}
	wantFailure(t, u.try("share", "update", "site"), "not an intact bundle")
	wantFailure(t, u.try("share", "export", "-o", "new", "--project", ""), "--project is empty")
	wantFailure(t, u.try("share", "export", "-o", "new", "--product", "nosuch"), "nosuch")
	wantFailure(t, u.try("share", "export", "-o", "new", "--signing-key", "new/key"), "inside the bundle")
	u.run("share", "export", "-o", "bundle")
	installWrite(u, installTree{"app/bundle/data/notes.txt": "mine too"})
	wantFailure(t, u.try("share", "update", "bundle"), "data/notes.txt")
	wantIn(t, shareContent(u, "."), "my site", "file\nmine", "mine too")
	wantEntries(t, u.cwd, 3)
}

func TestShareEncryptsWithNoPlaintextLeft(t *testing.T) {
	u := shareUser(t)
	identity, err := age.GenerateX25519Identity()
	check(t, err)
	stranger, err := age.GenerateX25519Identity()
	check(t, err)
	installWrite(u, installTree{"identity": identity.String(), "stranger": stranger.String()})
	mistaken := u.try("share", "export", "-o", "bundle", "--age-recipient", identity.String())
	wantFailure(t, mistaken, "not an age public key")
	wantNotIn(t, mistaken.errs, identity.String())

	wantIn(t, u.run("share", "export", "-o", "./bundle/", "--age-recipient", identity.Recipient().String(), "--signing-key", "../key"), "bundle.zip.age")
	wantFailure(t, u.try("share", "update", "bundle.zip.age"), "is encrypted")
	wantFailure(t, u.try("share", "decrypt", "bundle.zip.age", "--identity", "../stranger"), "not encrypted to that identity")
	wantEntries(t, u.cwd, 1)
	wantNotIn(t, shareContent(u, "."), "frozen", "index.html")

	u.run("share", "decrypt", "bundle.zip.age", "--identity", "../identity")
	u.run("share", "verify", "bundle", "--public-key", "../key.pub")
	wantIn(t, shareContent(u, "bundle"), "frozen")
	u.shell(`head -c 9000 bundle.zip.age >short.zip.age`)
	wantFailure(t, u.try("share", "decrypt", "short.zip.age", "--identity", "../identity"), "damaged")
	wantEntries(t, u.cwd, 3)
}

func TestSharePreviewServesOnlyTheBundleOnLoopback(t *testing.T) {
	u := shareUser(t)
	u.run("share", "export", "-o", "bundle")
	installWrite(u, installTree{"app/private": "x", "app/bundle/link": "-> ../private"})
	url := sharePreview(u, "bundle")
	for _, c := range []struct {
		path, host string
		status     int
	}{{"", "", 200}, {"data/about.js", "localhost", 200}, {"", "rebound.example", 403}, {"..%2fprivate", "", 404}, {"link", "", 404}, {"data", "", 404}} {
		req, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url+c.path, nil)
		check(t, err)
		req.Host = c.host
		res, err := http.DefaultClient.Do(req)
		check(t, err)
		check(t, res.Body.Close())
		wantSame(t, c.host+"/"+c.path, res.StatusCode, c.status)
		if c.status == http.StatusOK {
			wantSame(t, "who may load it", res.Header.Get("Cross-Origin-Resource-Policy"), "same-origin")
		}
	}
}
