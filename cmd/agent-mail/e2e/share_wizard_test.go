package e2e

import (
	"os"
	"strings"
	"testing"
)

// shareAnswers runs the wizard with the usual export, and then these answers.
func shareAnswers(u *user, answers ...string) result {
	u.t.Helper()
	return u.exec("nosuch\napp\n\n\n\n../bundle\n"+strings.Join(answers, "\n")+"\n", binary, "share", "wizard")
}

func TestShareWizardPublishesToABranch(t *testing.T) {
	u := shareUser(t)
	site := u.Path("site.git")
	u.shell(`git config --global user.name T; git config --global user.email t@example.com; git config --global core.autocrlf true
		git init -q --bare "$1"; git init -q -b main; git remote add origin "$1"
		echo one >a; git add a; git commit -qm first; git push -q origin main; echo two >b; git add b; printf 'x\r\n' >a`, site)
	u.run("send", "--attach", "a", "with CRLF")
	mine := shareContent(u, ".")
	refs := func() string { return u.shell(`git -C "$1" show-ref`, site) }
	before := refs()

	declined := shareAnswers(u, "github", "", "", "y")
	wantIn(t, declined.errs, "nosuch", "This sends ../bundle (2 messages and 1 attachment from app, standard scrub) to the branch gh-pages of "+site)
	wantIn(t, declined.out, "Nothing was published")
	wantIn(t, shareAnswers(u, "github", "", "").errs, "answers ran out")
	wantIn(t, shareAnswers(u, "github", "origin", "main", "yes").errs, "is not a bundle")
	wantSame(t, "the refs", refs(), before)

	hooked := u.with("GIT_DIR="+u.Path("app/.git"), "GIT_INDEX_FILE="+u.Path("app/.git/index"))
	wantIn(t, shareAnswers(hooked, "github", "", "", "yes").out, "Published to the branch gh-pages")
	const fetch = `rm -rf ../copy; mkdir ../copy; git -c core.autocrlf=false -C "$1" archive gh-pages | tar -xf - -C ../copy
		git -C "$1" rev-list --count gh-pages`
	wantSame(t, "commits", u.shell(fetch, site), "1\n")
	u.run("share", "verify", "../copy")

	// A later export follows on, and drops the files that it no longer has.
	wantIn(t, u.exec("\nstrict\n\n\n../bundle\ngithub\n\n\nyes\n", binary, "share", "wizard").out, "Published")
	wantSame(t, "commits", u.shell(fetch, site), "2\n")
	u.run("share", "verify", "../copy")
	wantSame(t, "the user's tree, index and repository are as they were", shareContent(u, ".") == mine, true)
}

func TestShareWizardPublishesThroughWrangler(t *testing.T) {
	u := shareUser(t)
	installWrite(u, installTree{"bin/wrangler": `#!/bin/sh
echo "$* from [$(ls -A)]" >>"$HOME/calls"; test -f "$3/index.html" && test "$4" != --project-name=refused`, "app/functions/x.js": ""})
	wantIn(t, shareAnswers(u.with("PATH="+u.Path("none")), "cloudflare", "no").errs, "wrangler is not on PATH")
	check(t, os.Chmod(u.Path("bin/wrangler"), 0o700))
	u = u.with("PATH=" + u.Path("bin") + ":/usr/bin:/bin")

	wantIn(t, shareAnswers(u, "cloudflare", "mail", "").errs, "to the Cloudflare Pages project mail")
	wantIn(t, shareAnswers(u, "cloudflare", "mail", "yes").out, "Published")
	wantSame(t, "the calls", installRead(u, "calls"), "pages deploy "+u.Path("bundle")+" --project-name=mail from []\n")
	refused := shareAnswers(u, "cloudflare", "refused", "yes")
	wantSame(t, "the status", refused.status, 1)
	wantIn(t, refused.errs, "wrangler failed")
}
