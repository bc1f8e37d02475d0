//go:build browser

package e2e

import (
	"fmt"
	"os"
	"testing"

	"agentmail/integrations/harness"
)

// choose picks a value from the menu that has a label.
func (b *tab) choose(label, value string) {
	b.t.Helper()
	b.until(fmt.Sprintf(`((e) => { e.value = %s; return e.dispatchEvent(new Event("change")); })(document.querySelector("select[aria-label='%s']"))`, harness.JSON(value), label))
}

func TestBrowserTeams(t *testing.T) {
	u := dashboardUser(t)
	u.run("agents", "register", "--id", "bob", "--role", "reviewer", "--capability", "react,<b>sql</b>", "--status", "away", "--decline", "broadcasts,low")
	for project, agent := range map[string]string{"lib": "carol", "other": "dave"} {
		check(t, os.Mkdir(u.Path(project), 0o700))
		u.in(u.Path(project)).run("agents", "register", "--id", agent)
	}
	u.run("products", "ensure", "shop", "--name", "The shop")
	u.run("products", "link", "shop")
	u.run("products", "link", "shop", "lib")
	u.run("send", "--as", "alice", "--to", "bob", "--type", "task", "--ack", "--importance", "high", "Review the cart")
	u.run("send", "--as", "alice", "--to", "carol", "Settled already")
	u.in(u.Path("other")).run("send", "--to", "dave", "Not of the shop")
	u.run("thread", "resolve", "2")
	u.run("ack", "--as", "bob", "1")

	b := u.dashboard("agents")
	b.shows(".agent", "reviewer · can react, <b>sql</b>", "away", "declines broadcasts, low", "dave")
	b.choose("Product", "shop")
	b.lacks(".agent", "dave")
	b.shows(".agent", "carol")
	b.click("input[type=search]", "")
	b.press("react away")
	b.lacks(".agent", "alice")
	b.shows(".agent", "bob")

	b.click("nav a", "Mail")
	b.shows(".thread .tag", "task", "resolved")
	b.lacks(".thread", "Not of the shop")
	b.choose("Threads to list", "resolved")
	b.lacks(".thread", "Review the cart")
	b.shows(".thread", "Settled already")
	b.choose("Threads to list", "active")
	b.shows(".thread", "Review the cart")
	b.lacks(".thread", "Settled already")

	statsCalls := func() string {
		return b.eval(`performance.getEntriesByType("resource").filter((e) => e.name.endsWith("watch.stats")).length`)
	}
	wantSame(t, "requests for figures before they are shown", statsCalls(), "0")
	b.click("nav a", "Statistics")
	b.shows(".figure", "Read\n50%\n1 of 2")
	b.shows("tr", "high\t1 of 1", "Resolved threads\t1")
	u.run("send", "--as", "alice", "--to", "Overseer", "A question")
	b.shows("nav .badge", "1")
	wantSame(t, "requests for figures after an event", statsCalls(), "1")
	b.choose("Period", "0")
	b.shows(".figure", "Messages\n3")
	b.choose("Project", u.Path("other"))
	b.shows(".figure", "Messages\n1")
	wantSame(t, "the product, once a project is chosen", b.eval(`document.querySelector(".products").value`), "")

	b.visit("overview?product=gone")
	b.shows(".notice", "That product is not known here")
}
