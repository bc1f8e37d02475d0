package changes

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"agentmail/cmd/internal/cli/cmdutil"
	"agentmail/daemon/api"
	"agentmail/daemon/api/render"
	"agentmail/daemon/worktree"
	"agentmail/integrations/shell"
)

type recoverOptions struct {
	all, dryRun, dismiss bool
	to                   string
}

func recoverCommand(env *cmdutil.Env) *cobra.Command {
	var o recoverOptions
	cmd := &cobra.Command{
		Use:   "recover (ID... | PATH... | --all)",
		Short: "Bring back uncommitted work that was overwritten, reverted or deleted",
		Long: "Put lost lines back, and keep everything else. Where both cannot stand, the lost lines win, and what they\n" +
			"replace can be recovered in its turn. An id from 'agent-mail changes --since' brings back the version that\n" +
			"the change made, or that it discarded. Write ./12 for a file called 12.",
		Example: cmdutil.Example("recover --all", "recover src/auth/token.go --dry-run", "recover 41-44 --to /tmp/found"),
		Args:    cmdutil.Arguments(0, math.MaxInt),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx := cmd.Context()
			switch {
			case o.all == (len(args) > 0):
				return cmdutil.UsageError(cmd, "give either ids and paths, or --all")
			case cmd.Flags().Changed("to") && o.dismiss, o.dryRun && o.dismiss:
				return cmdutil.UsageError(cmd, "--dismiss recovers nothing, so it cannot go with --to or --dry-run")
			}
			s, err := open(ctx, env)
			if err != nil {
				return err
			}
			s.catchUp(ctx, s.site.Place.Checkout)
			chosen, err := s.choose(ctx, args)
			if err != nil {
				return err
			}
			if o.dismiss {
				return s.dismiss(ctx, chosen)
			}
			return s.recover(ctx, chosen, o)
		},
	}
	f := cmd.Flags()
	f.BoolVar(&o.all, "all", false, "all that you have lost; outside a session, all that was lost in this checkout")
	f.BoolVar(&o.dryRun, "dry-run", false, "say what would be done, and do nothing")
	f.StringVar(&o.to, "to", "", "write the files into this folder instead, as when their checkout is gone")
	f.BoolVar(&o.dismiss, "dismiss", false, "give the work up, so that it is no longer listed; its copy stays")
	return env.CallerFlags(cmd)
}

// idRange reads 7 or 7-12.
func idRange(arg string) (first, last int64, ok bool) {
	from, to, isRange := strings.Cut(arg, "-")
	first, ok = api.ParseID(from)
	if !isRange {
		return first, first, ok
	}
	last, sound := api.ParseID(to)
	return first, last, ok && sound && first <= last
}

func isLoss(c api.Change) bool { return c.By != "" }

func only(changes []api.Change, keep func(api.Change) bool) []api.Change {
	return slices.DeleteFunc(slices.Clone(changes), func(c api.Change) bool { return !keep(c) })
}

// choose returns the changes that some arguments mean, or with none all of the caller's losses.
func (s session) choose(ctx context.Context, args []string) (chosen []api.Change, err error) {
	if len(args) == 0 {
		list, err := s.list(ctx, api.ChangesRequest{Lost: true})
		if err == nil && list.ForAgent {
			list, err = s.list(ctx, api.ChangesRequest{Lost: true, Mine: true})
			return list.Changes, err
		}
		submodules := worktree.Submodules(s.site.Place.Checkout)
		return only(list.Changes, func(c api.Change) bool {
			return isGone(c.Checkout) || c.Checkout == s.site.Place.Checkout || slices.Contains(submodules, c.Checkout)
		}), err
	}
	for _, arg := range args {
		choose := s.byPath
		if _, _, ok := idRange(arg); ok {
			choose = s.byIDs
		}
		some, err := choose(ctx, arg)
		if err != nil {
			return nil, err
		}
		chosen = append(chosen, some...)
	}
	return chosen, nil
}

func isGone(checkout string) bool {
	_, err := os.Lstat(checkout)
	return errors.Is(err, fs.ErrNotExist)
}

// byIDs takes what a change took away, if it did. Of a range it takes nothing else.
func (s session) byIDs(ctx context.Context, arg string) ([]api.Change, error) {
	first, last, _ := idRange(arg)
	list, err := s.list(ctx, api.ChangesRequest{FirstID: first, LastID: last})
	if losses := only(list.Changes, isLoss); err != nil || len(losses) > 0 {
		return losses, err
	}
	if first != last || len(list.Changes) == 0 {
		return nil, fmt.Errorf("nothing is on record as %s; it may have been pruned, and 'agent-mail changes --since 7d' lists what is", arg)
	}
	return list.Changes, nil
}

// byPath takes the losses at a path or, if there are none, whatever last took work away from each of its files.
func (s session) byPath(ctx context.Context, arg string) ([]api.Change, error) {
	paths, err := s.site.Paths([]string{arg}, false)
	if err != nil {
		return nil, err
	}
	list, err := s.list(ctx, api.ChangesRequest{Paths: paths, Lost: true})
	if err != nil || len(list.Changes) > 0 {
		return list.Changes, err
	}
	list, err = s.list(ctx, api.ChangesRequest{Paths: paths, Since: cmdutil.ForEver / 4})
	latest := map[api.FileName][]api.Change{}
	for _, c := range list.Changes {
		had := latest[c.Path]
		switch sameChange := len(had) > 0 && had[0].ID == c.ID; {
		case c.State == api.Recovered:
			latest[c.Path] = []api.Change{{ID: c.ID}} // neither it nor its change is wanted again
		case isLoss(c) && sameChange:
			latest[c.Path] = append(had, c)
		case isLoss(c) || (c.State == api.Discard && !sameChange):
			latest[c.Path] = []api.Change{c}
		}
	}
	found := only(slices.Concat(slices.Collect(maps.Values(latest))...), func(c api.Change) bool { return c.Versions != nil })
	if err == nil && len(found) == 0 {
		err = fmt.Errorf("nothing was lost at %s; 'agent-mail changes %s --since 7d' lists its versions, each with an id to recover", arg, shell.Quote(arg))
	}
	return found, err
}

func (s session) dismiss(ctx context.Context, chosen []api.Change) error {
	count, err := cmdutil.Ask(ctx, s.Env, api.DismissLosses, api.DismissRequest{IDs: render.Each(chosen, func(c api.Change) int64 { return c.ID })})
	if err != nil {
		return err
	}
	return s.Print(struct {
		Dismissed int `json:"dismissed"`
	}{count}, fmt.Sprintf("dismissed %d; the copies stay for a week", count))
}

func (s session) recover(ctx context.Context, chosen []api.Change, o recoverOptions) error {
	copies := s.recorder.Copies
	files := append([]*worktree.Recovered{}, copies.Plan(chosen, o.to != "")...)
	if o.to != "" && !o.dryRun && len(files) > 0 {
		if err := os.MkdirAll(o.to, 0o700); err != nil {
			return fmt.Errorf("%w; give --to a folder that you can write", err)
		}
	}
	var lines []string
	var failures []error
	checkouts := map[string]bool{}
	for _, f := range files {
		switch {
		case f.Problem != "":
		case o.to == "" && isGone(f.Checkout):
			f.Problem = "its checkout " + f.Checkout + " is gone; give --to a folder to recover into"
		case !o.dryRun && !f.Unchanged:
			if err := copies.Write(f, cmp.Or(o.to, f.Checkout)); err != nil {
				f.Problem = err.Error()
			}
			checkouts[f.Checkout] = o.to == ""
		}
		if f.Problem != "" {
			failures = append(failures, fmt.Errorf("%s was not recovered: %s", render.Line(string(f.Path)), f.Problem))
			continue
		}
		lines = append(lines, s.recoveredLine(f, o))
	}
	for checkout, written := range checkouts {
		if written {
			s.catchUp(ctx, checkout)
		}
	}
	if len(files) == 0 {
		lines = []string{"nothing is lost"}
	}
	return errors.Join(append(failures, s.Print(struct {
		DryRun bool                  `json:"dry_run"`
		Files  []*worktree.Recovered `json:"files"`
	}{o.dryRun, files}, strings.Join(lines, "\n")))...)
}

func (s session) recoveredLine(f *worktree.Recovered, o recoverOptions) string {
	name := string(f.Path)
	if folder := cmp.Or(o.to, f.Checkout); folder != s.site.Place.Checkout {
		name = filepath.Join(folder, name)
	}
	verb, replaced := "recovered", "replaced"
	if o.dryRun {
		verb, replaced = "would recover", "would replace"
	}
	switch {
	case f.Unchanged:
		return render.Line(name + " has that work already")
	case f.Replaced > 0:
		return render.Line(fmt.Sprintf("%s %s, which %s %s that could not stand beside it; 'agent-mail changes %s --since 1h' lists the versions",
			verb, name, replaced, render.Count(f.Replaced, "line"), shell.Quote(name)))
	}
	return render.Line(verb + " " + name)
}
