package watch

import (
	"context"
	"fmt"
	"math"
	"strings"

	"github.com/spf13/cobra"

	"agentmail/cmd/internal/cli/cmdutil"
	"agentmail/cmd/internal/cli/mail"
	"agentmail/daemon/api"
	"agentmail/daemon/api/render"
	"agentmail/integrations/resolve"
)

func productsCommand(env *cmdutil.Env) *cobra.Command {
	cmd := cmdutil.CommandGroup("products", "Group projects into products, and read across them",
		ensureProductCommand(env), linkCommand(env, "link", "Add a project to a product, which is made if it is new"),
		linkCommand(env, "unlink", "Take a project out of a product"), listProductsCommand(env), productStatusCommand(env),
		productSearchCommand(env))
	cmd.Example = cmdutil.Example("products link shop ~/code/api", "products status shop")
	return cmd
}

// OfProduct completes a command whose first argument is a product, and that takes from least to most in all.
func OfProduct(env *cmdutil.Env, cmd *cobra.Command, least, most int) *cobra.Command {
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if err := cmdutil.Arguments(least, most)(cmd, args); err != nil {
			return err
		}
		for _, arg := range args {
			if arg == "" { // an unset shell variable must not choose the default
				return cmdutil.UsageError(cmd, "an argument is empty; give it a value")
			}
		}
		env.Product = args[0]
		return nil
	}
	env.JSONFlag(cmd)
	return cmd
}

func productLine(p api.Product) string {
	name := p.Key
	if p.Name != p.Key {
		name += " (" + p.Name + ")"
	}
	return render.Line(fmt.Sprintf("%s: %s, %s", name, render.Count(len(p.Projects), "project"), render.Count(len(p.Subscriptions), "subscriber")))
}

func changeProduct(ctx context.Context, env *cmdutil.Env, req api.ProductRequest) error {
	req.Key = env.Product
	product, err := cmdutil.Ask(ctx, env, api.EnsureProduct, req)
	if err != nil {
		return err
	}
	lines := []string{productLine(product)}
	for _, project := range product.Projects {
		lines = append(lines, "  "+render.Line(project.Key))
	}
	return env.Print(product, strings.Join(lines, "\n"))
}

func ensureProductCommand(env *cmdutil.Env) *cobra.Command {
	var req api.ProductRequest
	cmd := &cobra.Command{
		Use: "ensure PRODUCT", Short: "Make a product, or change its display name", Example: cmdutil.Example(`products ensure shop --name "The shop"`),
		RunE: func(cmd *cobra.Command, _ []string) error { return changeProduct(cmd.Context(), env, req) },
	}
	cmd.Flags().StringVar(&req.Name, "name", "", "its display name")
	return OfProduct(env, cmd, 1, 1)
}

func linkCommand(env *cmdutil.Env, name, short string) *cobra.Command {
	return OfProduct(env, &cobra.Command{
		Use: name + " PRODUCT [PROJECT]", Short: short,
		Example: cmdutil.Example("products "+name+" shop ~/code/api", "products "+name+" shop   # the working directory's"),
		RunE: func(cmd *cobra.Command, args []string) error {
			return changeProduct(cmd.Context(), env, api.ProductRequest{Link: resolve.ProjectRef(append(args, ".")[1]), Unlink: name == "unlink"})
		},
	}, 1, 2)
}

func listProductsCommand(env *cmdutil.Env) *cobra.Command {
	cmd := &cobra.Command{
		Use: "list", Short: "List the products", Example: cmdutil.Example("products list"), Args: cmdutil.NoArguments,
		RunE: func(cmd *cobra.Command, _ []string) error {
			products, err := cmdutil.Ask(cmd.Context(), env, api.ListProducts, "")
			if err != nil {
				return err
			}
			return env.Print(struct {
				Products []api.Product `json:"products"`
			}{products}, render.Lines(products, "no products; 'agent-mail products link NAME' makes one of this project", productLine))
		},
	}
	env.JSONFlag(cmd)
	return cmd
}

// A productStatus is a product with what goes on in it.
type productStatus struct {
	api.Product
	Totals api.Totals  `json:"totals"`
	Agents []api.Agent `json:"agents"`
}

func productStatusCommand(env *cmdutil.Env) *cobra.Command {
	return OfProduct(env, &cobra.Command{
		Use: "status PRODUCT", Short: "Show a product's projects, agents and subscribers", Example: cmdutil.Example("products status shop"),
		RunE: func(cmd *cobra.Command, _ []string) error {
			found, err := cmdutil.Ask(cmd.Context(), env, api.ListProducts, env.Product)
			if err != nil {
				return err
			}
			overview, err := cmdutil.Ask(cmd.Context(), env, api.GetOverview, api.OverviewRequest{Project: env.ProjectRef()})
			if err != nil {
				return err
			}
			status := productStatus{found[0], overview.Totals, overview.Agents}
			return env.Print(status, status.text())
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

func productSearchCommand(env *cmdutil.Env) *cobra.Command {
	var req api.SearchRequest
	cmd := &cobra.Command{
		Use: "search PRODUCT QUERY...", Short: "Search the mail of all its projects, newest first",
		Example: cmdutil.Example(`products search shop "refund AND failed" --limit 50`),
		RunE:    func(cmd *cobra.Command, args []string) error { return mail.Search(cmd.Context(), env, req, args[1:]) },
	}
	cmd.Flags().IntVar(&req.Limit, "limit", 20, "the most messages to show; 0 is all")
	return OfProduct(env, cmd, 2, math.MaxInt)
}
