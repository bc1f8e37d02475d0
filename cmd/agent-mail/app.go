package main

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
	"text/tabwriter"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"agentmail/configs"
	"agentmail/daemon/api"
	"agentmail/daemon/api/render"
	"agentmail/daemon/client"
	"agentmail/integrations/resolve"
)

// An app is one run of the program: its streams, the flags that many commands
// share, and its way to the store. It does nothing before a command needs it.
type app struct {
	in        *os.File
	out, errs io.Writer

	json    bool
	as      string
	project string
	product string

	client *client.Client
}

func (a *app) jsonFlag(cmd *cobra.Command) { cmd.Flags().BoolVar(&a.json, "json", false, "print JSON") }

// callerFlags adds the flags of a command that acts as someone, somewhere.
func (a *app) callerFlags(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().StringVar(&a.as, "as", "", "act as this agent (default: the calling session)")
	cmd.Flags().StringVar(&a.project, "project", "", "a project's path or name (default: the working directory's)")
	a.jsonFlag(cmd)
	return cmd
}

func locate() (configs.Paths, error) { return configs.Locate(os.Getenv) }

// connect returns the client of this user's store, or of the daemon elsewhere.
func (a *app) connect() (*client.Client, error) {
	if a.client == nil {
		url, err := configs.RemoteURL()
		if err != nil {
			return nil, err
		}
		paths, err := locate()
		if err != nil && url == "" { // a container may have no home, and needs none
			return nil, err
		}
		a.client = &client.Client{Paths: paths, URL: url, Profile: harnesses.Profile, Warn: func(warning string) { a.note("warning: %s", warning) }}
	}
	return a.client, nil
}

func (a *app) close() {
	if a.client != nil {
		_ = a.client.Close() // whatever was promised is committed already
	}
}

// caller gathers the evidence of who is running this command.
func (a *app) caller(ctx context.Context, service api.Service) api.Caller {
	// Someone who pipes a body in is still at a terminal.
	typing := isTerminal(a.in) || (isTerminal(a.out) && isTerminal(a.errs))
	caller := api.Caller{Via: api.ViaCLI, As: a.as, Place: resolve.Here("."), Shell: harnesses.Shell(typing)}
	if a.as == "" || a.project == "" {
		return caller
	}
	// The name is looked for in the project that was given. If that fails, so
	// will the command's own request, which says why.
	ref := a.projectRef()
	if ref.Name == "" {
		caller.Place = ref.Place
	} else if list, err := api.ListAgents.Call(ctx, service, api.Caller{}, api.ListAgentsRequest{Project: ref, Name: a.as}); err == nil {
		caller.Place.Project = cmp.Or(list.Agents[0].Project.Key, caller.Place.Project)
	}
	return caller
}

func (a *app) projectRef() api.ProjectRef {
	if a.product != "" {
		return api.ProjectRef{Product: a.product}
	}
	return resolve.ProjectRef(a.project)
}

// ask runs an operation as the caller of this command.
func ask[Req, Res any](ctx context.Context, a *app, op api.Op[Req, Res], req Req) (res Res, err error) {
	service, err := a.connect()
	if err != nil {
		return res, err
	}
	res, err = op.Call(ctx, service, a.caller(ctx, service), req)
	if api.Is(err, api.StoreUnavailable) {
		err = cmp.Or(confinement(service.Paths), err)
	}
	return res, err
}

// print writes a command's result: value with --json, and otherwise text.
func (a *app) print(value any, text string) (err error) {
	switch {
	case a.json:
		encoder := json.NewEncoder(a.out)
		encoder.SetEscapeHTML(false)
		err = encoder.Encode(value)
	case text != "":
		_, err = fmt.Fprintln(a.out, text)
	}
	return err
}

// note writes a line that is not part of the result.
func (a *app) note(format string, args ...any) {
	fmt.Fprintln(a.errs, "agent-mail: "+render.Line(fmt.Sprintf(format, args...)))
}

// noteProject says which project a name was taken to mean.
func (a *app) noteProject(p api.Project) {
	if name := a.projectRef().Name; name != "" && name != p.Key && name != p.Slug {
		a.note("using the project %s", p.Key)
	}
}

func isTerminal(stream any) bool {
	if w, ok := stream.(io.Writer); ok {
		stream = raw(w)
	}
	f, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}

// executable is our path as the user knows it. A package manager's link stays
// valid after an upgrade, where the file behind it does not.
func executable() (string, error) {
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

// columns lines up rows whose cells are separated by tabs.
func columns(rows []string) string {
	var b strings.Builder
	w := tabwriter.NewWriter(&b, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, strings.Join(rows, "\n"))
	_ = w.Flush() // into memory
	var lines []string
	for line := range strings.Lines(b.String()) {
		lines = append(lines, strings.TrimRight(line, " \n"))
	}
	return strings.Join(lines, "\n")
}

// working tells a person who is watching that something long has begun.
func (a *app) working(what string) {
	if isTerminal(a.errs) {
		a.note("%s…", what)
	}
}
