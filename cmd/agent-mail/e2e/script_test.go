package e2e

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/tidwall/gjson"

	"agentmail/cmd/internal/sandbox"
)

// TestScripts runs every script twice, since no command may depend on the
// daemon. A script starts in the project $WORK/app, with $WORK as its home,
// and can test for [daemon].
func TestScripts(t *testing.T) {
	for mode, daemon := range map[string]bool{"direct": false, "daemon": true} {
		t.Run(mode, func(t *testing.T) {
			testscript.Run(t, testscript.Params{
				Dir:   "testdata/script",
				Setup: func(env *testscript.Env) error { return setUpScript(env, daemon) },
				Condition: func(name string) (bool, error) {
					if name != "daemon" {
						return false, errors.New("unknown condition")
					}
					return daemon, nil
				},
				Cmds: map[string]func(*testscript.TestScript, bool, []string){
					"am": scriptAM, "register": scriptRegister, "field": scriptField, "capture": scriptCapture, "fill": scriptFill,
				},
			})
		})
	}
}

func setUpScript(env *testscript.Env, daemon bool) error {
	git, err := exec.LookPath("git")
	if err != nil {
		return err
	}
	env.Vars = []string{
		"WORK=" + env.WorkDir, "HOME=" + env.WorkDir, "TMPDIR=" + env.Getenv("TMPDIR"), "GIT_CONFIG_NOSYSTEM=1", "AGENT_MAIL_PORT=0", sandbox.NoAlerts,
		"PATH=" + filepath.Dir(binary) + ":" + filepath.Dir(git) + ":/usr/bin:/bin",
		`TS=\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z`,
	}
	env.Cd = filepath.Join(env.WorkDir, "app")
	if err := os.MkdirAll(env.Cd, 0o700); err != nil || !daemon {
		return err
	}
	control := func(action string) error {
		cmd := exec.Command(binary, action)
		cmd.Env = env.Vars
		return cmd.Run()
	}
	env.Defer(func() { _ = control("stop") })
	return control("start")
}

// am ARG... runs agent-mail. With ! it must fail as promised: status 1, a
// reason on stderr and nothing on stdout.
func scriptAM(ts *testscript.TestScript, fails bool, args []string) {
	err := ts.Exec(binary, args...)
	if !fails {
		ts.Check(err)
		return
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); !ok || exit.ExitCode() != 1 {
		ts.Fatalf("want exit status 1, got %v", err)
	}
	if errs := ts.ReadFile("stderr"); ts.ReadFile("stdout") != "" || !strings.HasPrefix(errs, "agent-mail: ") || strings.Contains(errs, "hit a bug") {
		ts.Fatalf("want a reason on stderr and nothing on stdout")
	}
}

// register NAME... makes agents in the current project.
func scriptRegister(ts *testscript.TestScript, _ bool, names []string) {
	for _, name := range names {
		ts.Check(ts.Exec(binary, "agents", "register", "--id", name))
	}
}

// field PATH VALUE... checks the JSON on stdout, by gjson paths.
func scriptField(ts *testscript.TestScript, negated bool, args []string) {
	out := ts.ReadFile("stdout")
	if negated || len(args)%2 != 0 || !gjson.Valid(out) {
		ts.Fatalf("field takes pairs, no !, and needs JSON on stdout")
	}
	for i := 0; i < len(args); i += 2 {
		if got := gjson.Get(out, args[i]).String(); got != args[i+1] {
			ts.Fatalf("%s is %s, want %s", args[i], got, args[i+1])
		}
	}
}

// capture VARIABLE keeps stdout.
func scriptCapture(ts *testscript.TestScript, _ bool, args []string) {
	ts.Setenv(args[0], strings.TrimSpace(ts.ReadFile("stdout")))
}

// fill FILE COUNT TEXT writes text, with Go's escapes, that many times.
func scriptFill(ts *testscript.TestScript, _ bool, args []string) {
	count, err := strconv.Atoi(args[1])
	ts.Check(err)
	text, err := strconv.Unquote(`"` + args[2] + `"`)
	ts.Check(err)
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(strings.Repeat(text, count)), 0o600))
}
