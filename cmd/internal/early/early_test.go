package early

import (
	"reflect"
	"testing"

	"agentmail/configs"
)

func TestARunSurvivesItsEncoding(t *testing.T) {
	run := Run{Build: -5, Parent: 70000, Args: []string{"status-line", "", "é"}, Environ: []string{"A=", "AB=1=2"}, Payload: []byte("{\x00}")}
	frame := run.Encode()
	if got, ok := Decode(frame); !ok || !reflect.DeepEqual(got, run) || got.Getenv("AB") != "1=2" || got.Getenv("B") != "" {
		t.Errorf("got %+v, %t", got, ok)
	}
	for size := range len(frame) - len(run.Payload) {
		if _, ok := Decode(frame[:size]); ok {
			t.Errorf("its first %d bytes were taken for a run", size)
		}
	}
}

func TestTheSocketIsTheUsualOneOrNone(t *testing.T) {
	for _, c := range []struct {
		env   map[string]string
		found bool
	}{
		{map[string]string{"HOME": "/h"}, true},
		{map[string]string{"HOME": "/h", "XDG_STATE_HOME": "/s"}, true},
		{map[string]string{"HOME": "/h", "XDG_STATE_HOME": "/s", "AGENT_MAIL_HOME": "/a"}, true},
		{map[string]string{"HOME": "/h", "XDG_STATE_HOME": "relative"}, false},
		{map[string]string{"HOME": "/h", "AGENT_MAIL_HOME": "~/a"}, false},
		{map[string]string{"HOME": "/h", "AGENT_MAIL_DB_PATH": "/other.db"}, false},
		{map[string]string{"HOME": "/h", configs.URLVariable: "http://127.0.0.1:1"}, false},
		{nil, false},
	} {
		getenv := func(name string) string { return c.env[name] }
		paths, _ := configs.Locate(getenv)
		if got := Socket(getenv); (got != "") != c.found || (c.found && got != paths.Socket) {
			t.Errorf("%v: got %q, where the daemon is at %q", c.env, got, paths.Socket)
		}
	}
}
