package storage

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"agentmail/cmd/internal/cli/cmdutil"
	"agentmail/daemon/api"
	"agentmail/daemon/api/render"
	"agentmail/daemon/local"
	"agentmail/daemon/web/share"
)

func shareWizardCommand(env *cmdutil.Env) *cobra.Command {
	return &cobra.Command{
		Use: "wizard", Short: "Export step by step, and publish if you choose", Args: cmdutil.NoArguments,
		Long:    "Ask what to export and how, then offer to publish it to a git branch for GitHub Pages, or to Cloudflare Pages through wrangler.",
		Example: "  agent-mail share wizard",
		RunE: func(cmd *cobra.Command, _ []string) error {
			return (&shareWizard{Env: env, answers: bufio.NewScanner(env.In)}).run(cmd.Context())
		},
	}
}

type shareWizard struct {
	*cmdutil.Env
	answers *bufio.Scanner
	// err is set once the answers have run out, and nothing more is asked.
	err error
}

// ask repeats a question until check, if there is one, accepts the answer.
func (w *shareWizard) ask(question, usual string, check func(string) error) string {
	if usual != "" {
		question += " [" + share.HideSecrets(usual) + "]"
	}
	for w.err == nil {
		fmt.Fprint(w.Errs, render.Line(question)+": ")
		if !w.answers.Scan() {
			fmt.Fprintln(w.Errs)
			w.err = errors.New("the answers ran out, and nothing was published; in a script, use 'agent-mail share export'")
			break
		}
		answer := cmp.Or(strings.TrimSpace(w.answers.Text()), usual)
		if check == nil {
			return answer
		}
		err := check(answer)
		if err == nil {
			return answer
		}
		w.Note("%v", err)
	}
	return ""
}

func (w *shareWizard) run(ctx context.Context) error {
	var o shareOptions
	if err := w.askScope(ctx, &o); err != nil {
		return err
	}
	o.preset = w.ask("Scrub: standard removes secrets, strict also bodies and attachments", string(share.Standard), func(answer string) error {
		return share.Preset(answer).Check()
	})
	o.signingKey = local.ExpandHome(w.ask("Signing key file, made if it is missing (empty for no signature)", "", nil))
	o.recipients = strings.Fields(w.ask("age public keys to encrypt to (empty for no encryption)", "", func(answer string) error {
		_, err := share.ParseRecipients(strings.Fields(answer))
		return err
	}))
	o.output = local.ExpandHome(w.ask("Write it to", "./bundle", func(answer string) error {
		if len(o.recipients) > 0 {
			return nil
		}
		return share.CheckReplaceable(local.ExpandHome(answer))
	}))
	if w.err != nil {
		return w.err
	}
	bundle, err := shareExport(ctx, w.Env, o)
	if err != nil || bundle.Encrypted { // no host can show that as a page
		return err
	}
	return w.publish(ctx, bundle)
}

func (w *shareWizard) askScope(ctx context.Context, o *shareOptions) error {
	store, err := w.Connect()
	if err != nil {
		return err
	}
	projects, err := api.ListProjects.Call(ctx, store, api.Caller{}, api.None{})
	if err != nil {
		return err
	}
	fmt.Fprintln(w.Errs, render.Lines(projects, "There are no projects yet.", func(p api.ProjectInfo) string {
		return render.Line(fmt.Sprintf("  %-24s %s", p.Label, p.Key))
	}))
	w.ask("Export which projects? Names with commas between, product:NAME, or all", "all", func(answer string) error {
		o.projects, o.product = nil, ""
		if product, ok := strings.CutPrefix(answer, "product:"); ok {
			o.product = strings.TrimSpace(product)
			if o.product == "" {
				return errors.New("put the product's name after the colon")
			}
			_, err := api.Export.Call(ctx, store, api.Caller{}, api.ExportRequest{Project: api.ProjectRef{Product: o.product}, Limit: 1})
			return err
		}
		if answer == "all" {
			return nil
		}
		for name := range strings.SplitSeq(answer, ",") {
			o.projects = append(o.projects, strings.TrimSpace(name))
		}
		if slices.Contains(o.projects, "") {
			return errors.New("one of those names is empty")
		}
		_, err := chooseProjects(ctx, w.Env, o.projects)
		return err
	})
	return nil
}

func (w *shareWizard) publish(ctx context.Context, bundle sharedBundle) error {
	host := w.ask("Publish it? no, github (a git branch) or cloudflare (through wrangler)", "no", func(answer string) error {
		if !slices.Contains([]string{"no", "github", "cloudflare"}, answer) {
			return errors.New("answer no, github or cloudflare")
		}
		if _, err := exec.LookPath("wrangler"); answer == "cloudflare" && err != nil {
			return errors.New("wrangler is not on PATH; install it with 'npm install -g wrangler', and run 'wrangler login'")
		}
		return nil
	})
	needed := func(answer string) error {
		if answer == "" {
			return errors.New("this needs an answer; Ctrl-C stops without publishing")
		}
		return nil
	}
	var where, caveat string
	var send func(context.Context) error
	switch host {
	case "github":
		answer := w.ask("Repository: a URL, a path or a remote's name", gitRemote(ctx, "origin"), needed)
		remote := cmp.Or(gitRemote(ctx, answer), local.ExpandHome(answer))
		branch := w.ask("Branch", "gh-pages", nil)
		where = fmt.Sprintf("the branch %s of %s", branch, share.HideSecrets(remote))
		caveat = "A GitHub Pages site is usually public even if its repository is not, and the branch's history keeps every export."
		send = func(ctx context.Context) error { return share.PushBranch(ctx, bundle.Path, remote, branch) }
	case "cloudflare":
		project := w.ask("Cloudflare Pages project", "", needed)
		where = fmt.Sprintf("the Cloudflare Pages project %s, in the account that wrangler is signed in to", project)
		caveat = "The site is public unless you have restricted it there, and earlier deployments stay online."
		send = func(ctx context.Context) error {
			return share.Deploy(ctx, bundle.Path, project, w.In, cmdutil.Raw(w.Errs))
		}
	}
	if w.err != nil || send == nil {
		return w.err
	}
	fmt.Fprintf(w.Errs, "%s\n%s\n",
		render.Line(fmt.Sprintf("This sends %s (%s, %s scrub) to %s.", bundle.Path, bundle.contents(), bundle.Preset, where)), caveat)
	if w.ask("Type yes to publish", "no", nil) != "yes" {
		return cmp.Or(w.err, w.Print(nil, "Nothing was published."))
	}
	ctx, stop := untilInterrupted(ctx)
	defer stop()
	if err := send(ctx); err != nil {
		return err
	}
	return w.Print(nil, render.Line("Published to "+where+"."))
}

// gitRemote returns where a remote of the working directory's repository pushes to, if there is one of that name.
func gitRemote(ctx context.Context, name string) string {
	url, _ := exec.CommandContext(ctx, "git", "remote", "get-url", "--push", "--", name).Output()
	return strings.TrimSpace(string(url))
}
