package e2e

import (
	"strconv"
	"strings"
	"testing"
)

func TestGuardDeniesAnEditUntilTheRelease(t *testing.T) {
	u := guardRepository(t)
	ana, bob := u.editor("ana"), u.editor("bob")
	ana.run("claim", "src/{*.go,PEER-PATTERN}", "--reason", "PEER-REASON", "--ttl", "90m")
	for range 2 {
		bob.edits("src/y.go").denied(`"src/y.go" is claimed by `+ana.name, "busy", "1h left", "send_mail (to "+ana.name+")", "you will be told")
	}
	bob.edits("src/line\nbreak.go").denied(`"src/line\nbreak.go"`)
	bob.edits("src/y.md").passed()
	ana.edits("src/y.go").passed()

	ana.run("release", "--all")
	// The hook says it all, and nothing that the holder chose.
	wantSame(t, "the news", bob.prompt("bob"), "agent-mail: Claim 1 of "+ana.name+", which turned you away, is over (released). You can try again.")
	wantSame(t, "what is left to tell", bob.prompt("bob"), "")
	wantIn(t, bob.run("inbox"), "PEER-PATTERN")
	bob.edits("src/y.go").passed()
}

func TestGuardWarnsOnceOfClaimsThatDoNotBlock(t *testing.T) {
	u := guardRepository(t)
	guardGit(u, "worktree", "add", u.Path("other"))
	u.run("claim", "--as", "alice", "x.go", "--shared", "--reason", "PEER-REASON")
	u.run("claim", "--as", "alice", "src")

	bob := u.editor("bob")
	bob.edits("x.go").warned(`"x.go" is under a shared claim by "alice"`)
	bob.edits("x.go").passed()
	far := u.in(u.Path("other")).editor("far")
	far.edits("src/y.go").warned(`is claimed in another checkout by "alice"`)
	far.edits("src/y.go").passed()
}

func TestGuardFollowsItsSetting(t *testing.T) {
	u := guardRepository(t)
	ana, bob := u.editor("ana"), u.editor("bob")
	ana.writes("src/y.go")
	u.run("claim", "--as", "alice", "x.go")
	wantIn(t, u.run("install", "--no-service"), "Edit guard: on, so", "edit_guard deny|warn|off")

	u.run("config", "set", "edit_guard", "off")
	wantIn(t, u.run("install", "--no-service"), "Edit guard: off")
	bob.edits("x.go").passed()
	bob.runs("git stash").passed()

	u.run("config", "set", "edit_guard", "warn")
	bob.edits("x.go").warned(`"alice"`)
	bob.runs("git stash").warned(ana.name)
}

func TestGuardFindsTheFileHoweverItIsNamed(t *testing.T) {
	u := guardRepository(t)
	installWrite(u, installTree{"plain/deep/": "", "plain/door": "-> ../app/src", "app/alias": "-> src/new.go"})
	u.run("claim", "--as", "alice", "src")
	plain := u.in(u.Path("plain"))
	plain.run("agents", "register", "--id", "carol")
	plain.run("claim", "--as", "carol", "deep")

	outsider := plain.editor("outsider")
	for _, file := range []string{u.Path("app/src/y.go"), "../app/src/not/yet.go", "door/y.go", "../app/alias"} {
		outsider.edits(file).denied(strconv.Quote(file), `"alice"`)
	}
	outsider.edits("deep/note").denied(`"carol"`)
	outsider.edits("src/y.go").passed()
	long := outsider.edits("door/" + strings.Repeat("long/", 500) + "end.go")
	if long.denied(`long/end.go"`); len(long.out) > 1000 {
		t.Fatalf("a long path makes a reply of %d bytes", len(long.out))
	}
}

func TestGuardDefersAWarningThatTheHarnessCannotGive(t *testing.T) {
	u := guardRepository(t)
	u.run("claim", "--as", "alice", "x.go", "--shared")
	kimi := editor{window: u.window("kimi"), session: "k"}
	kimi.prompt("k")
	kimi.before("Edit", "path", "x.go").passed()
	wantIn(t, kimi.prompt("k"), `agent-mail: Warning about your edit: "x.go" is under a shared claim by "alice"`)
	wantSame(t, "the next notice", kimi.prompt("k"), "")
}

func TestGuardSpeaksPlainlyToOtherPrograms(t *testing.T) {
	u := guardRepository(t).with("AGENT_MAIL_HOOK_TIMEOUT=1m")
	u.run("agents", "register", "--id", "bob")
	patch := ""
	for file := range strings.SplitSeq("a b c d e f src/y.go", " ") {
		u.run("claim", "--as", "alice", file)
		patch += `*** Add File: ` + file + `\n`
	}
	for input, want := range map[string]string{`{"file_path":"src/y.go"}`: `"src/y.go" is claimed by "alice"`, `{"patch":"` + patch + `"}`: "And 2 more"} {
		out := u.exec(`{"tool_input":`+input+`}`, binary, "guard", "--as", "bob").out
		if wantIn(t, out, want); !strings.HasPrefix(out, "agent-mail: Edit denied.") {
			t.Fatalf("want a plain denial, got %s", out)
		}
	}
}

func TestGuardC5WarnsOnceOfUncommittedWork(t *testing.T) {
	u := guardRepository(t)
	installWrite(u, installTree{"plain/": "", "app/src/part/.agent-mail-project": ""})
	for dir, files := range map[string][]string{"app": {"x.go", "src/:(new) [é]*.go"}, "plain": {"note"}, "app/src/part": {"z.go"}} {
		ana, bob := u.in(u.Path(dir)).editor("ana-"+files[0]), u.in(u.Path(dir)).editor("bob-"+files[0])
		for _, file := range files {
			ana.writes(file)
			ana.edits(file).passed()
			bob.edits(file).warned("other work in "+strconv.Quote(file), ana.name)
			bob.edits(file).passed()
		}
	}
}

func TestGuardC5DeniesASweepOnce(t *testing.T) {
	u := guardRepository(t)
	ana, bob := u.editor("ana"), u.editor("bob")
	ana.writes("src/y.go")
	ana.writes("src/PEER-FILE.go")
	ana.runs("git add -A").passed()
	for _, command := range []string{"git add x.go", "git add '*.md'", "git status", "git switch other", "git checkout -b new"} {
		bob.runs(command).passed()
	}
	for command, files := range map[string]string{
		"git add -A": "2 files", "git stash -u": "2 files", "git reset --hard": "1 file ", "git clean -f": "1 file ",
		"git add '*.go'": "2 files", "cd src && git restore y.go": "1 file ", "git add src && git commit -am all": "2 files",
	} {
		bob.runs(command).denied(ana.name, files, "if you repeat it")
		bob.runs(command).passed()
	}
}

func TestGuardIgnoresCommittedWork(t *testing.T) {
	u := guardRepository(t)
	ana, bob := u.editor("ana"), u.editor("bob")
	ana.writes("x.go")
	ana.writes("src/y.go")
	guardGit(u, "commit", "-m", "second", "x.go")
	bob.runs("git stash").denied("1 file ")
	bob.edits("x.go").passed()
	guardGit(u, "commit", "-am", "third")
	bob.runs("git reset --hard").passed()
}

func TestGuardStartsAfreshAfterACommit(t *testing.T) {
	u := guardRepository(t)
	ana, bob := u.editor("ana"), u.editor("bob")
	for _, file := range []string{"x.go", "src/y.go"} {
		ana.writes(file)
		wantIn(t, worker{editor: bob}.edit(file, "by ", "by both\nby ").told, ana.name)
	}
	guardGit(u, "commit", "-am", "second")

	ana.writes("x.go")
	bob.edits("x.go").warned(ana.name)
	bob.writes("src/y.go")
	bob.runs("git add src").passed()
}

func TestGuardLeavesTheStoreAloneForOtherCommands(t *testing.T) {
	u := newUser(t).with("AGENT_MAIL_HOOK_TIMEOUT=1m")
	for _, command := range []string{"git log && ls", "git stash"} {
		u.exec(guardPayload("s", u.cwd, "Bash", "command", command), binary, "guard", "--harness", "claude")
		wantSame(t, "whether there is a store after "+command, installExists(u, ".local/state/agent-mail"), command == "git stash")
	}
}

func TestGuardA10LetsTheEditThroughAfterAFault(t *testing.T) {
	u := guardRepository(t).with("AGENT_MAIL_HOOK_TIMEOUT=1m")
	u.run("claim", "--as", "alice", "x.go")
	edit := guardPayload("s", u.cwd, "Edit", "file_path", "x.go")
	guard := func(u *user, stdin string, flags ...string) result {
		return u.exec(stdin, binary, append([]string{"guard", "--harness", "claude"}, flags...)...)
	}
	guarding{t, guard(u, edit).out}.denied(`"alice"`)
	for _, garbage := range []string{"", "\x00\xff", "[1]", edit[:len(edit)-1], strings.Replace(edit, `"x.go"`, "[7]", 1)} {
		wantSame(t, "the result for "+strconv.Quote(garbage), guard(u, garbage), result{})
	}

	installWrite(u, installTree{"broken.db": strings.Repeat("not a database ", 500)})
	broken := u.with("AGENT_MAIL_DB_PATH=" + u.Path("broken.db"))
	wantSame(t, "the result with a broken store", guard(broken, edit), result{})
	if r := guard(broken, edit, "--debug"); r.status != 0 || r.out != "" || r.errs == "" {
		t.Fatalf("with --debug want only a complaint on stderr, got %+v", r)
	}
}
