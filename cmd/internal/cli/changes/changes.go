// Package changes has the commands that show uncommitted work, bring it back and commit it.
// It may import anything but compat and the package above it.
package changes

import (
	"context"
	"io"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"agentmail/cmd/internal/cli/cmdutil"
	"agentmail/daemon/api"
	"agentmail/daemon/api/render"
	"agentmail/daemon/local"
	"agentmail/daemon/worktree"
	"agentmail/integrations/resolve"
)

// Commands are those of this group.
func Commands(env *cmdutil.Env) []*cobra.Command {
	return []*cobra.Command{changesCommand(env), recoverCommand(env), commitCommand(env), conflictsCommand(env)}
}

// A session is one command's dealings with the record.
type session struct {
	*cmdutil.Env
	site     resolve.Site
	recorder worktree.Recorder
}

func open(ctx context.Context, env *cmdutil.Env) (session, error) {
	service, err := env.Connect()
	if err != nil {
		return session{}, err
	}
	site, err := resolve.SiteOf(ctx, service, env.ProjectRef())
	return session{env, site, env.Recorder(env.Caller(ctx, service))}, err
}

// catchUp records what has changed since the last hook. In a sandbox it cannot, and the hooks round this command do.
func (s session) catchUp(ctx context.Context, checkout string) {
	place, err := local.Locate(checkout)
	if err != nil || place.Checkout != checkout || s.recorder.Copies == "" {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	_, _ = s.recorder.CatchUp(ctx, api.Place(place), nil)
}

// list asks for changes, and corrects what the record says of their copies.
func (s session) list(ctx context.Context, req api.ChangesRequest) (api.ChangeList, error) {
	req.Project, req.Versions = s.ProjectRef(), true
	list, err := cmdutil.Ask(ctx, s.Env, api.ListChanges, req)
	for i, change := range list.Changes {
		list.Changes[i].NoCopy = !s.recorder.Copies.CanRecover(change)
	}
	return list, err
}

func changesCommand(env *cmdutil.Env) *cobra.Command {
	var req api.ChangesRequest
	var patch bool
	cmd := &cobra.Command{
		Use:   "changes [PATH...]",
		Short: "Show who has changed what, and any work that was lost",
		Long: "Show the project's uncommitted work by author and file, and any that another's change has taken away.\n" +
			"With --since, show each change of that time, with the id that 'agent-mail recover' takes.",
		Example: cmdutil.Example("changes", "changes --mine --patch", "changes src/auth --since 1h"),
		Args:    cmdutil.Arguments(0, math.MaxInt),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx := cmd.Context()
			if req.Mine && req.Agent != "" {
				return cmdutil.UsageError(cmd, "--mine cannot go with --agent")
			}
			s, err := open(ctx, env)
			if err == nil {
				req.Paths, err = s.site.Paths(args, false)
			}
			if err != nil {
				return err
			}
			s.catchUp(ctx, s.site.Place.Checkout)
			list, err := s.list(ctx, req)
			if err != nil {
				return err
			}
			if list.Off {
				env.Note("no record is being kept; 'agent-mail config set keep_changes true' turns it on")
			}
			for _, folder := range list.LeftOut {
				problem, remedy := render.LeftOut(folder)
				env.Note("%s; %s", problem, remedy)
			}
			if patch {
				return s.printPatch(req, list.Changes)
			}
			for i := range list.Changes {
				list.Changes[i].Versions = nil
			}
			return env.Print(list, table(list, s.site.Place.Checkout))
		},
	}
	f := cmd.Flags()
	f.BoolVar(&req.Mine, "mine", false, "only your own work")
	f.StringVar(&req.Agent, "agent", "", "only this agent's work; Overseer is the person")
	f.Var((*cmdutil.SpanFlag)(&req.Since), "since", "every change of this last while, committed ones too")
	f.BoolVar(&req.Lost, "lost", false, "only work that was lost")
	f.BoolVar(&patch, "patch", false, "print it as a patch that git apply takes; with --lost, the patch that brings it back")
	return env.CallerFlags(cmd)
}

func table(list api.ChangeList, here string) string {
	if len(list.Changes) == 0 {
		return "no such changes"
	}
	var sections []string
	for len(list.Changes) > 0 {
		checkout, rows := list.Changes[0].Checkout, []string{"ID\tAUTHOR\tLINES\tFILE\tSTATE\tCHANGED"}
		for len(list.Changes) > 0 && list.Changes[0].Checkout == checkout {
			rows, list.Changes = append(rows, strings.Join(render.ChangeCells(list.Changes[0], list.Now), "\t")), list.Changes[1:]
		}
		section := cmdutil.Columns(rows)
		if checkout != here {
			section = "In " + render.Line(checkout) + ":\n" + section
		}
		sections = append(sections, section)
	}
	return strings.Join(sections, "\n\n")
}

// printPatch is of one checkout: this one or, if nothing here was asked for, the first that has any.
func (s session) printPatch(req api.ChangesRequest, changes []api.Change) error {
	if len(changes) > 0 {
		checkout := changes[0].Checkout
		changes = slices.DeleteFunc(changes, func(c api.Change) bool { return c.Checkout != checkout })
	}
	var patch worktree.Patch
	copies := s.recorder.Copies
	if req.Lost {
		for _, file := range copies.Plan(changes, false) {
			patch.AddRecovery(file)
		}
	}
	byFile := map[api.FileName][]api.Change{}
	for _, change := range changes {
		if change.By == "" {
			byFile[change.Path] = append(byFile[change.Path], change)
		}
	}
	for _, path := range slices.Sorted(maps.Keys(byFile)) {
		if req.Since == 0 {
			patch.AddWork(copies, byFile[path])
			continue
		}
		for _, change := range byFile[path] {
			patch.AddChange(copies, change)
		}
	}
	for _, path := range patch.Skipped {
		s.Note("%s is not in the patch, because it is not text or has no copy", path)
	}
	if s.JSON {
		return s.Print(struct {
			Patch string `json:"patch"`
		}{patch.String()}, "")
	}
	out := cmdutil.Raw(s.Out)
	if cmdutil.IsTerminal(s.Out) {
		out = s.Out
	}
	_, err := io.WriteString(out, patch.String())
	return err
}
