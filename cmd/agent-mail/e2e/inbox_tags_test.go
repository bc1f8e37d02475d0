package e2e

import (
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

func TestAProjectsInboxTagsMailThatHasNotGotThrough(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.run("send", "--ttl", "1ms", "a broadcast that nobody was given")
	for _, name := range []string{"ana", "raj"} {
		u.run("agents", "register", "--id", name)
	}
	u.run("send", "--to", "ana", "--ttl", "1ms", "too late")
	u.run("send", "--as", "raj", "--to", "ana", "a first try")
	u.run("send", "--as", "raj", "--replaces", "3", "a second try")
	u.run("inbound", "--as", "raj", "--policy", "hold")
	u.run("send", "--to", "raj", "kept back")
	u.run("send", "--to", "ana,raj", "one of two has it")

	want := []string{"expired", "expired", "replaced", "", "held", ""}
	messages := gjson.Get(u.run("inbox", "--all", "--json"), `messages.#(from!="Postmaster")#`).Array()
	wantSame(t, "the messages", len(messages), len(want))
	rows := u.run("inbox", "--all")
	for i, m := range messages {
		wantSame(t, m.Get("body").Str, m.Get("disposition").Str, want[i])
		wantSame(t, "the tag of "+m.Get("body").Str, strings.Contains(rows, "["+want[i]+"]: "+m.Get("body").Str), want[i] != "")
	}
}
