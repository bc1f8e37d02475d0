package demo

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"

	"agentmail/daemon/api"
	"agentmail/daemon/worktree"
)

const demoTotal = `import { round } from "./money";

export function total(order: Order): number {
  const subtotal = sum(order.lines);
  const tax = taxOn(subtotal, order.country);
  const discount = order.coupon?.rate ?? 0;

  return round(subtotal + tax) * (1 - discount);
}
`

const demoForm = `export function PaymentForm({ order }: Props) {
  const [card, setCard] = useState<Card>();

  return (
    <form onSubmit={() => pay(order, card)}>
      <NewCard onChange={setCard} />
      <label>CVV</label>
      <button>Pay</button>
    </form>
  );
}
`

func (s *demoStage) git(dir string, args ...string) {
	if s.err == nil {
		s.err = s.home.Command(s.ctx, dir, "git", append([]string{"-c", "user.name=demo", "-c", "user.email=demo@example.com"}, args...)...).Run()
	}
}

// commitShop makes the shop a repository, and returns a second worktree of it.
func (s *demoStage) commitShop(shop api.Place) api.Place {
	for name, content := range map[string]string{"src/checkout/total.ts": demoTotal, "src/checkout/form.tsx": demoForm, "docs/checkout.md": "# Checkout\n"} {
		if s.err == nil {
			s.err = os.WriteFile(filepath.Join(shop.Checkout, name), []byte(content), 0o600)
		}
	}
	second := api.Place{Project: shop.Project, Checkout: shop.Checkout + "-coupons"}
	s.git(shop.Checkout, "init", "--quiet", "--initial-branch=main")
	s.git(shop.Checkout, "add", ".")
	s.git(shop.Checkout, "commit", "--quiet", "--message=Start")
	s.git(shop.Checkout, "worktree", "add", "--quiet", "-b", "coupons", second.Checkout)
	return second
}

// edit replaces a part of a file, and records that as its hooks would.
func (a *demoAgent) edit(name, old, next string) {
	if a.err != nil {
		return
	}
	recorder := worktree.Recorder{Service: a.service, Caller: a.caller, Copies: a.copies}
	recorder.Caller.Via = api.ViaHook
	file := filepath.Join(a.caller.Place.Checkout, name)
	before, err := recorder.Look(a.ctx, worktree.Job{Place: a.caller.Place, Whole: true})
	if a.err = err; err != nil {
		return
	}
	errBefore := before.Record(a.ctx, api.RecordRequest{Enlist: before.Me == api.NewAuthor})
	content, errRead := os.ReadFile(file)
	call := api.ToolCall{ID: name + next[:4], Edit: true, Scanned: true, Targets: []api.FileName{api.FileName(name)}, Opened: api.At(time.Now())}
	errWrite := os.WriteFile(file, []byte(strings.Replace(string(content), old, next, 1)), 0o600)
	view, err := recorder.Look(a.ctx, worktree.Job{Place: a.caller.Place, Whole: true, Ending: func(me api.Author, _ []api.ToolCall) []api.ToolCall {
		call.Author, call.Closed = me, api.At(time.Now())
		return []api.ToolCall{call}
	}})
	if a.err = errors.Join(errBefore, errRead, errWrite, err); a.err == nil {
		a.err = errors.Join(view.Record(a.ctx, api.RecordRequest{}), view.Compare(a.ctx, true))
	}
}

// changeTheCode leaves a file with two authors, a conflict between worktrees, and an ended agent's work lost.
func (t *demoTeam) changeTheCode() {
	const form, total, rounding = "src/checkout/form.tsx", "src/checkout/total.ts", "round(subtotal + tax) * (1 - discount)"
	t.checkout.edit(form, "useState<Card>();\n", "useState<Card>();\n  const saved = useSavedCards(order.customer);\n")
	t.checkout.edit(form, "      <NewCard", "      <CardPicker cards={saved} onPick={setCard} />\n      <NewCard")
	t.writer.edit(form, "CVV", "Security code")
	t.checkout.edit(total, rounding, "round((subtotal + tax) * (1 - discount))")
	t.reviewer.edit(total, rounding, "applyCoupons(subtotal + tax, order.coupons)")

	const refunds = "\n## Refunds\n\nA refund goes back to the card that paid.\nIt shows within five working days.\n"
	gone := t.hire("claude", t.writer.caller.Place, "support", "Explain refunds")
	gone.edit("docs/checkout.md", "\n", "\n"+refunds)
	t.writer.edit("docs/checkout.md", refunds, "\nChoose a saved card, or enter a new one.\n")
	gone.at(api.SessionEnd)
	t.agents = t.agents[:len(t.agents)-1] // any call would bring it back
}
