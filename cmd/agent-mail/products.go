package main

import (
	"context"
	"fmt"
	"math"
	"strings"

	"github.com/spf13/cobra"

	"agentmail/daemon/api"
	"agentmail/daemon/api/render"
	"agentmail/integrations/mcp/mailbox"
	"agentmail/integrations/resolve"
)

// productFlag lets a command that lists take a product in place of --project or --all, which it must have by now.
func (a *app) productFlag(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().StringVar(&a.product, "product", "", "every project of this product")
	inner := cmd.Args
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		for _, other := range []string{"project", "all"} {
			if cmd.Flags().Changed("product") && cmd.Flags().Changed(other) {
				return usageError(cmd, "--product cannot go with --%s", other)
			}
		}
		return inner(cmd, args)
	}
	return cmd
}

func (a *app) productsCommand() *cobra.Command {
	cmd := commandGroup("products", "Group projects into products, and read across them",
		a.ensureProductCommand(), a.linkCommand("link", "Add a project to a product, which is made if it is new"),
		a.linkCommand("unlink", "Take a project out of a product"), a.listProductsCommand(), a.productStatusCommand(),
		a.productSearchCommand(), a.productInboxCommand(), a.productSummaryCommand())
	cmd.Example = example("products link shop ~/code/api", "products status shop")
	return cmd
}

// ofProduct completes a command whose first argument is a product, and that takes from least to most in all.
func (a *app) ofProduct(cmd *cobra.Command, least, most int) *cobra.Command {
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if err := arguments(least, most)(cmd, args); err != nil {
			return err
		}
		for _, arg := range args {
			if arg == "" { // an unset shell variable must not choose the default
				return usageError(cmd, "an argument is empty; give it a value")
			}
		}
		a.product = args[0]
		return nil
	}
	a.jsonFlag(cmd)
	return cmd
}

func productLine(p api.Product) string {
	name := p.Key
	if p.Name != p.Key {
		name += " (" + p.Name + ")"
	}
	return render.Line(fmt.Sprintf("%s: %s, %s", name, render.Count(len(p.Projects), "project"), render.Count(len(p.Subscriptions), "subscriber")))
}

func (a *app) changeProduct(ctx context.Context, req api.ProductRequest) error {
	req.Key = a.product
	product, err := ask(ctx, a, api.EnsureProduct, req)
	if err != nil {
		return err
	}
	lines := []string{productLine(product)}
	for _, project := range product.Projects {
		lines = append(lines, "  "+render.Line(project.Key))
	}
	return a.print(product, strings.Join(lines, "\n"))
}

func (a *app) ensureProductCommand() *cobra.Command {
	var req api.ProductRequest
	cmd := &cobra.Command{
		Use: "ensure PRODUCT", Short: "Make a product, or change its display name", Example: example(`products ensure shop --name "The shop"`),
		RunE: func(cmd *cobra.Command, _ []string) error { return a.changeProduct(cmd.Context(), req) },
	}
	cmd.Flags().StringVar(&req.Name, "name", "", "its display name")
	return a.ofProduct(cmd, 1, 1)
}

func (a *app) linkCommand(name, short string) *cobra.Command {
	return a.ofProduct(&cobra.Command{
		Use: name + " PRODUCT [PROJECT]", Short: short, Example: example("products "+name+" shop ~/code/api", "products "+name+" shop   # the working directory's"),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.changeProduct(cmd.Context(), api.ProductRequest{Link: resolve.ProjectRef(append(args, ".")[1]), Unlink: name == "unlink"})
		},
	}, 1, 2)
}

func (a *app) listProductsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "list", Short: "List the products", Example: example("products list"), Args: noArguments,
		RunE: func(cmd *cobra.Command, _ []string) error {
			products, err := ask(cmd.Context(), a, api.ListProducts, "")
			if err != nil {
				return err
			}
			return a.print(struct {
				Products []api.Product `json:"products"`
			}{products}, render.Lines(products, "no products; 'agent-mail products link NAME' makes one of this project", productLine))
		},
	}
	a.jsonFlag(cmd)
	return cmd
}

// A productStatus is a product with what goes on in it.
type productStatus struct {
	api.Product
	Totals api.Totals  `json:"totals"`
	Agents []api.Agent `json:"agents"`
}

func (a *app) productStatusCommand() *cobra.Command {
	return a.ofProduct(&cobra.Command{
		Use: "status PRODUCT", Short: "Show a product's projects, agents and subscribers", Example: example("products status shop"),
		RunE: func(cmd *cobra.Command, _ []string) error {
			found, err := ask(cmd.Context(), a, api.ListProducts, a.product)
			if err != nil {
				return err
			}
			overview, err := ask(cmd.Context(), a, api.GetOverview, api.OverviewRequest{Project: a.projectRef()})
			if err != nil {
				return err
			}
			status := productStatus{found[0], overview.Totals, overview.Agents}
			return a.print(status, status.text())
		},
	}, 1, 1)
}

func (s productStatus) text() string {
	lines := []string{productLine(s.Product), fmt.Sprintf("%s in %s, %s",
		render.Count(s.Totals.Messages, "message"), render.Count(s.Totals.Threads, "thread"), render.Count(s.Totals.Claims+s.Totals.Work, "claim"))}
	for _, project := range s.Projects {
		var names []string
		for _, agent := range s.Agents {
			if agent.Project.Key == project.Key {
				names = append(names, agent.DisplayName)
			}
		}
		if len(names) == 0 {
			names = []string{"nobody is online"}
		}
		lines = append(lines, render.Line(fmt.Sprintf("project %s: %s", project.Key, strings.Join(names, ", "))))
	}
	for _, subscription := range s.Subscriptions {
		lines = append(lines, subscriptionLine(subscription))
	}
	return strings.Join(lines, "\n")
}

func (a *app) productSearchCommand() *cobra.Command {
	var req api.SearchRequest
	cmd := &cobra.Command{
		Use: "search PRODUCT QUERY...", Short: "Search the mail of all its projects, newest first", Example: example(`products search shop "refund AND failed" --limit 50`),
		RunE: func(cmd *cobra.Command, args []string) error { return a.search(cmd.Context(), req, args[1:]) },
	}
	cmd.Flags().IntVar(&req.Limit, "limit", 20, "the most messages to show; 0 is all")
	return a.ofProduct(cmd, 2, math.MaxInt)
}

func (a *app) productInboxCommand() *cobra.Command {
	var inbox mailbox.InboxArgs
	cmd := &cobra.Command{
		Use:     "inbox PRODUCT [AGENT]",
		Short:   "List the mail to one name in all its projects, newest first",
		Long:    "List the mail of every agent of that name in the product, by default the calling session's name. Nothing counts as fetched.",
		Example: example("products inbox shop alice --urgent-only --include-bodies"),
		RunE: func(cmd *cobra.Command, args []string) error {
			desk, err := a.mailboxDesk(cmd.Context())
			if err != nil {
				return err
			}
			if len(args) > 1 {
				inbox.Agent = args[1]
			} else if me, _ := ask(cmd.Context(), a, api.WhoAmI, api.None{}); me.Agent != nil {
				inbox.Agent = me.Name
			} else {
				return usageError(cmd, "this shell belongs to no agent; name one after the product")
			}
			page, err := desk.ProductInbox(cmd.Context(), a.product, inbox)
			if err != nil {
				return err
			}
			return a.print(page, pageText("no mail")(page))
		},
	}
	f := cmd.Flags()
	inbox.Limit = f.Int("limit", 20, "the most messages to show; 0 is all")
	inbox.Bodies = f.Bool("include-bodies", false, "show the text too")
	f.BoolVar(&inbox.UrgentOnly, "urgent-only", false, "only high and urgent mail")
	f.BoolVar(&inbox.UnreadOnly, "unread-only", false, "only mail that is not marked read")
	f.Func("since", "only mail after this `time`, such as 2030-01-31T12:00:00Z", func(text string) (err error) {
		inbox.Since, err = mailbox.ParseTime(text)
		return err
	})
	return a.ofProduct(cmd, 1, 2)
}

func (a *app) productSummaryCommand() *cobra.Command {
	var summary mailbox.SummaryArgs
	cmd := &cobra.Command{
		Use: "summarize-thread PRODUCT THREAD", Short: "Summarize the threads of one name in all its projects", Example: example("products summarize-thread shop bd-123"),
		RunE: func(cmd *cobra.Command, args []string) error {
			desk, err := a.mailboxDesk(cmd.Context())
			if err != nil {
				return err
			}
			summary.Thread = args[1]
			result, err := desk.SummarizeProduct(cmd.Context(), a.product, summary)
			if err != nil {
				return err
			}
			return a.print(result, summaryText(result))
		},
	}
	cmd.Flags().BoolVar(&summary.Examples, "include-examples", false, "also show a few of its messages")
	cmd.Flags().BoolVar(&summary.LLM, "llm-mode", false, "have the model at llm_url write the summary")
	return a.ofProduct(cmd, 2, 2)
}
