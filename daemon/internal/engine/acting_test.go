package engine_test

import (
	"testing"
	"time"

	"agentmail/daemon/api"
)

func TestActingAsASessionsAgentIsNoSignOfItsLife(t *testing.T) {
	w := newWorld(t)
	gone, idle, script := w.prompted(app, "s1"), w.prompted(app, "s2"), w.manual(app, "script")
	goneName, idleName, left := gone.name(), idle.name(), api.At(w.now())
	gone.exit()
	w.pass(time.Hour)
	since := func(name string) api.Time { return w.script(app).find(name).Presence.Since }

	w.script(app).as(goneName).send("before the sweep", "script")
	w.sweep()
	w.pass(time.Hour)
	w.person(app).as(goneName).unread()
	equal(t, "offline since", since(goneName), left)
	w.person(app).as(idleName).unread()
	equal(t, "idle since", since(idleName), left)

	w.shell(app, api.Shell{Ancestors: []api.Process{idle.host()}}).as(idleName).unread()
	equal(t, "a session that names itself, active since", since(idleName), api.At(w.now()))
	script.unread()
	equal(t, "an agent with no session, active since", since("script"), api.At(w.now()))
}
