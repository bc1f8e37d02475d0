// Package cmdutil is what every command is handed: its streams, its way to the store,
// and the flags and errors that commands share. It imports no command.
package cmdutil

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/rivo/uniseg"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"agentmail/configs"
	"agentmail/daemon/api"
	"agentmail/daemon/api/render"
	"agentmail/daemon/client"
	"agentmail/daemon/worktree"
	"agentmail/integrations/harness"
	"agentmail/integrations/resolve"
)

// An Env is one run of the program: its streams, the flags that many commands
// share, and its way to the store. It does nothing before a command needs it.
type Env struct {
	Program
	In        *os.File
	Out, Errs io.Writer

	JSON    bool
	As      string
	Project string
	Product string

	Client *client.Client
}

// NewEnv returns the environment of this process.
func NewEnv(p Program) *Env {
	return &Env{Program: p, In: os.Stdin, Out: inertWriter{os.Stdout}, Errs: inertWriter{os.Stderr}}
}

// JSONFlag adds --json.
func (env *Env) JSONFlag(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&env.JSON, "json", false, "print JSON")
}

// CallerFlags adds the flags of a command that acts as someone, somewhere.
func (env *Env) CallerFlags(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().StringVar(&env.As, "as", "", "act as this agent (default: the calling session)")
	cmd.Flags().StringVar(&env.Project, "project", "", "a project's path or name (default: the working directory's)")
	env.JSONFlag(cmd)
	return cmd
}

// Locate finds this user's files.
func Locate() (configs.Paths, error) { return configs.Locate(os.Getenv) }

// Connect returns the client of this user's store, or of the daemon elsewhere.
func (env *Env) Connect() (*client.Client, error) {
	if env.Client == nil {
		url, err := configs.RemoteURL()
		if err != nil {
			return nil, err
		}
		paths, err := Locate()
		if err != nil && url == "" { // a container may have no home, and needs none
			return nil, err
		}
		env.Client = &client.Client{Paths: paths, URL: url, Profile: env.Harnesses.Profile, Warn: func(warning string) { env.Note("warning: %s", warning) }}
	}
	return env.Client, nil
}

// Do implements [api.Service], and connects at the first call.
func (env *Env) Do(ctx context.Context, req api.Request) (json.RawMessage, error) {
	service, err := env.Connect()
	if err != nil {
		return nil, err
	}
	return service.Do(ctx, req)
}

// Close ends the connection, if there is one.
func (env *Env) Close() {
	if env.Client != nil {
		_ = env.Client.Close() // whatever was promised is committed already
	}
}

// Caller gathers the evidence of who is running this command.
func (env *Env) Caller(ctx context.Context, service api.Service) api.Caller {
	// Someone who pipes a body in is still at a terminal.
	typing := IsTerminal(env.In) || (IsTerminal(env.Out) && IsTerminal(env.Errs))
	caller := api.Caller{Via: api.ViaCLI, As: env.As, Place: resolve.Here("."), Shell: harness.ThisProcess().Shell(env.Harnesses, typing)}
	if env.As == "" || env.Project == "" {
		return caller
	}
	// The name is looked for in the project that was given. If that fails, so
	// will the command's own request, which says why.
	ref := env.ProjectRef()
	if ref.Name == "" {
		caller.Place = ref.Place
	} else if list, err := api.ListAgents.Call(ctx, service, api.Caller{}, api.ListAgentsRequest{Project: ref, Name: env.As}); err == nil {
		caller.Place.Project = cmp.Or(list.Agents[0].Project.Key, caller.Place.Project)
	}
	return caller
}

func (env *Env) ProjectRef() api.ProjectRef {
	if env.Product != "" {
		return api.ProjectRef{Product: env.Product}
	}
	return resolve.ProjectRef(env.Project)
}

// Ask runs an operation as the caller of this command.
func Ask[Req, Res any](ctx context.Context, env *Env, op api.Op[Req, Res], req Req) (res Res, err error) {
	service, err := env.Connect()
	if err != nil {
		return res, err
	}
	res, err = op.Call(ctx, service, env.Caller(ctx, service), req)
	if api.Is(err, api.StoreUnavailable) {
		err = cmp.Or(env.Confinement(service.Paths), err)
	}
	return res, err
}

// Print writes a command's result: value with --json, and otherwise text.
func (env *Env) Print(value any, text string) (err error) {
	switch {
	case env.JSON:
		encoder := json.NewEncoder(env.Out)
		encoder.SetEscapeHTML(false)
		err = encoder.Encode(value)
	case text != "":
		_, err = fmt.Fprintln(env.Out, text)
	}
	return err
}

// Note writes a line that is not part of the result.
func (env *Env) Note(format string, args ...any) {
	fmt.Fprintln(env.Errs, "agent-mail: "+render.Line(fmt.Sprintf(format, args...)))
}

// NoteProject says which project a name was taken to mean.
func (env *Env) NoteProject(p api.Project) {
	if name := env.ProjectRef().Name; name != "" && name != p.Key && name != p.Slug {
		env.Note("using the project %s", p.Key)
	}
}

// IsTerminal reports whether a stream is a terminal.
func IsTerminal(stream any) bool {
	if w, ok := stream.(io.Writer); ok {
		stream = Raw(w)
	}
	f, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}

// Executable is our path as the user knows it. A package manager's link stays
// valid after an upgrade, where the file behind it does not.
func Executable() (string, error) {
	actual, err := os.Executable()
	if err != nil {
		return "", err
	}
	if typed, err := exec.LookPath(os.Args[0]); err == nil {
		typedFile, _ := os.Stat(typed)
		actualFile, _ := os.Stat(actual)
		if os.SameFile(typedFile, actualFile) {
			return filepath.Abs(typed)
		}
	}
	return actual, nil
}

// Columns lines up rows whose cells are separated by tabs.
func Columns(rows []string) string {
	widths := map[int]int{}
	for _, row := range rows {
		for i, cell := range strings.Split(row, "\t") {
			widths[i] = max(widths[i], uniseg.StringWidth(cell))
		}
	}
	return render.Lines(rows, "", func(row string) (line string) {
		for i, cell := range strings.Split(row, "\t") {
			line += cell + strings.Repeat(" ", widths[i]-uniseg.StringWidth(cell)+2)
		}
		return strings.TrimRight(line, " ")
	})
}

// Working tells a person who is watching that something long has begun.
func (env *Env) Working(what string) {
	if IsTerminal(env.Errs) {
		env.Note("%s…", what)
	}
}

// ForEver is the length of a wait with no limit.
const ForEver = 100 * 365 * 24 * time.Hour

// Hurried connects for a caller that has a deadline. It goes around a daemon
// that has hung, and around a bad setting, rather than stay silent.
func (env *Env) Hurried(patience time.Duration) (api.Service, error) {
	c, err := env.Connect()
	if err != nil {
		return nil, err
	}
	c.Patience, c.Lenient, c.Warn = patience, true, nil
	return c, nil
}

// Recorder keeps the record of uncommitted work for a caller, once the command has connected.
// It has no folder for copies where there is no home.
func (env *Env) Recorder(caller api.Caller) worktree.Recorder {
	r := worktree.Recorder{Service: env.Client, Caller: caller}
	if env.Client.Paths.Database != "" {
		r.Copies = worktree.Copies(env.Client.Paths.Copies())
	}
	if env.Client.URL != "" {
		name, _ := os.Hostname()
		r.Host = cmp.Or(name, "elsewhere")
	}
	return r
}
