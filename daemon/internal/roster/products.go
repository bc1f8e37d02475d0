package roster

import (
	"cmp"
	"strings"

	"agentmail/daemon/api"
	"agentmail/daemon/internal/store"
)

// A Product is a row of the products table. [Call.DescribeProduct] fills in its lists.
type Product struct {
	ID int64
	api.Product
}

func (c *Call) products(rest string, args ...any) []Product {
	return store.All(c.Tx, func(row store.Row) (p Product) {
		row.Scan(&p.ID, &p.Key, &p.Name, &p.Created)
		return p
	}, "SELECT id, key, name, created_at FROM products "+rest, args...)
}

// ProductNamed finds a product by its key or, failing that, its name.
func (c *Call) ProductNamed(name string) (Product, error) {
	if found := c.products("WHERE folded = ?1 OR name = ?2 ORDER BY folded != ?1, id", Fold(name), name); len(found) > 0 {
		return found[0], nil
	}
	known := ""
	if all := c.products("ORDER BY key"); len(all) > 0 {
		known = "use one of " + listSome(all, func(p Product) string { return p.Key }) + ", or "
	}
	return Product{}, api.Errorf(api.NotFound, "no product %.80q; %smake it with 'agent-mail products ensure'", name, known)
}

// ProductFor returns a product, which it makes at its first use.
func (c *Call) ProductFor(key string) (Product, error) {
	key = strings.TrimSpace(key)
	if p, err := c.ProductNamed(key); err == nil {
		return p, nil
	}
	if Fold(key) == "" {
		return Product{}, api.Errorf(api.InvalidArgument, "the product has no name; give it one, such as shop")
	}
	if err := api.CheckLine("the product's key", key, api.MaxLabel); err != nil {
		return Product{}, err
	}
	c.Exec("INSERT INTO products VALUES (NULL, ?1, ?2, ?1, ?3)", key, Fold(key), c.Now)
	c.Emit(api.ProductChanged, store.About{})
	return c.ProductNamed(key)
}

// ShareProduct reports whether two projects are in one product.
func (c *Call) ShareProduct(a, b int64) bool {
	return store.Value[bool](c.Tx, `SELECT 1 FROM product_projects x JOIN product_projects y USING (product_id)
		WHERE x.project_id = ? AND y.project_id = ? LIMIT 1`, a, b)
}

// DescribeProduct returns the product as callers see it.
func (c *Call) DescribeProduct(p Product) api.Product {
	d := p.Product
	d.Projects, d.Subscriptions = []api.Project{}, []api.Subscription{}
	const linked = "WHERE id IN (SELECT project_id FROM product_projects WHERE product_id = ?) ORDER BY label, key"
	for _, project := range store.All(c.Tx, scanProject, selectProject+linked, p.ID) {
		d.Projects = append(d.Projects, project.Project)
	}
	for _, a := range c.agents("WHERE a.id IN (SELECT agent_id FROM subscriptions WHERE product_id = ?) ORDER BY a.id", p.ID) {
		d.Subscriptions = append(d.Subscriptions, c.SubscriptionOf(p, a))
	}
	return d
}

// SubscriptionOf lists the product's events that an agent is sent.
func (c *Call) SubscriptionOf(p Product, a *Agent) api.Subscription {
	events := store.Column[string](c.Tx, "SELECT event FROM subscriptions WHERE product_id = ? AND agent_id = ? ORDER BY event", p.ID, a.ID)
	return api.Subscription{Product: p.Key, Agent: a.Party(), Events: events}
}

// EnsureProduct implements [api.EnsureProduct].
func EnsureProduct(c *Call, req api.ProductRequest) (api.Product, error) {
	find := c.ProductFor
	if req.Unlink {
		find = c.ProductNamed
	}
	p, err := find(req.Key)
	if err = cmp.Or(err, api.CheckLine("the product's name", req.Name, api.MaxLabel)); err != nil {
		return api.Product{}, err
	}
	p.Name = cmp.Or(req.Name, p.Name)
	c.Exec("UPDATE products SET name = ? WHERE id = ?", p.Name, p.ID)
	if req.Link != (api.ProjectRef{}) {
		project, err := c.Project(req.Link)
		switch {
		case err != nil:
			return api.Product{}, err
		case req.Unlink:
			c.Exec("DELETE FROM product_projects WHERE product_id = ? AND project_id = ?", p.ID, project.ID)
		default:
			c.Exec("INSERT OR IGNORE INTO product_projects VALUES (?, ?)", p.ID, c.Save(project).ID)
		}
	}
	c.Emit(api.ProductChanged, store.About{})
	return c.DescribeProduct(p), nil
}

// ListProducts implements [api.ListProducts].
func ListProducts(c *Call, name string) ([]api.Product, error) {
	if name != "" {
		p, err := c.ProductNamed(name)
		return []api.Product{c.DescribeProduct(p)}, err
	}
	all := []api.Product{}
	for _, p := range c.products("ORDER BY folded") {
		all = append(all, c.DescribeProduct(p))
	}
	return all, nil
}
