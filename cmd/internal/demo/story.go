package demo

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"agentmail/daemon/api"
)

// A demoTeam is adding saved cards to a shop, and retries to its payment service.
type demoTeam struct {
	*demoStage
	checkout, tester, writer, reviewer *demoAgent // in storefront
	backend, migrator, auditor         *demoAgent // in payments
	// lease is the migrator's.
	lease int64
}

func newDemoTeam(stage *demoStage) *demoTeam {
	s := stage
	shop := s.project("storefront", "src/checkout/form.tsx", "src/checkout/total.ts", "tests/e2e/checkout.spec.ts", "docs/checkout.md")
	payments := s.project("payments", "internal/charge/retry.go", "api/openapi.yaml", "migrations/0042_saved_cards.sql", "go.mod")
	coupons := s.commitShop(shop)
	return &demoTeam{
		demoStage: s,
		checkout:  s.hire("claude", shop, "frontend", "Add saved cards to the checkout form"),
		tester:    s.hire("codex", shop, "tests", "Fix the flaky end-to-end tests"),
		writer:    s.hire("gemini", shop, "docs", "Rewrite the checkout guide"),
		reviewer:  s.hire("opencode", coupons, "review", "Review the open pull requests"),
		backend:   s.hire("claude", payments, "backend", "Make charges safe to retry"),
		migrator:  s.hire("kimi", payments, "database", "Migrate stored cards to tokens"),
		auditor:   s.hire("opencode", payments, "security", "Audit the logs for card numbers"),
	}
}

// markdown lets a raw string hold code, by writing ´ for a backtick.
func markdown(text string) string { return strings.ReplaceAll(text, "´", "`") }

// catchUp plays what has happened before the person looks in.
func (t *demoTeam) catchUp() {
	t.changeTheCode()
	t.divideTheWork()
	t.agreeOnTheAPI()
	t.chaseAFlakyTest()
	t.getStuck()
	t.checkout.busy, t.tester.busy, t.backend.busy = true, true, true
	for _, a := range t.agents {
		if !a.away {
			a.read()
		}
		if !a.busy {
			a.at(api.TurnEnd)
		}
	}
}

func (t *demoTeam) divideTheWork() {
	t.checkout.claim(t.checkout.paths("Adding the saved-card picker", 45*time.Minute, "src/checkout/"))
	t.tester.claim(t.tester.paths("Replacing sleeps with waits", 0, "tests/e2e/**"))
	guide := t.writer.paths("Rewriting the guide; small fixes are welcome", 2*time.Hour, "docs/checkout.md")
	guide.Shared = true
	t.writer.claim(guide)
	t.backend.claim(t.backend.paths("Idempotency keys", 90*time.Minute, "internal/charge/", "api/openapi.yaml"))
	t.lease = t.migrator.claim(api.AcquireRequest{
		Kind: api.WorkLease, Type: "migration", Key: "0042", Label: "Saved cards", State: "waiting", Activity: "Dry run passed on staging",
	})
	t.reviewer.claim(api.AcquireRequest{Kind: api.WorkLease, Type: "review", Key: "318", Label: "Coupon stacking", Activity: "Reading the diff"})

	plan := t.checkout.send(api.SendRequest{Subject: "Plan for saved cards", Body: markdown(`I have claimed ´src/checkout/´ for about 45 minutes.

1. Split ´PaymentForm´ into ´CardPicker´ and ´NewCard´
2. Load the cards from the payments service
3. Keep the old form behind the ´saved_cards´ flag

Write to me if you need anything in there.`)})
	t.reviewer.reply(plan, "Please make the split a commit of its own. It will be much easier to review.")
	t.writer.reply(plan, "I will leave the screenshots until the picker has landed.")
}

func (t *demoTeam) agreeOnTheAPI() {
	question := t.checkout.tell(t.backend, "What does POST /charges return on a retry?",
		"A double click on **Pay** sends the request twice. What should the form expect the second time?")
	answer := t.backend.reply(question, markdown(`Send an ´Idempotency-Key´, and a retry is safe:

| Second request | Status | The form should |
|---|---|---|
| Same key, same body | 200 | Show the first receipt |
| Same key, first still running | 409 | Try again in a second |
| Same key, different body | 422 | Make a new key |

´´´ts
await fetch("/charges", {
  method: "POST",
  headers: { "Idempotency-Key": order.attemptId },
  body: JSON.stringify({ card: card.token, amount }),
});
´´´`))
	t.checkout.reply(answer, "That is all I need. I will make one key for each attempt, and keep it across reloads.")
	perform(t.demoStage, t.checkout.caller, api.ResolveThread, api.ThreadRequest{Thread: strconv.FormatInt(question, 10)})

	t.backend.send(api.SendRequest{
		To: []string{t.migrator.Name}, CC: []string{t.auditor.Name}, AckRequired: true, Subject: "New table: idempotency_keys",
		Body: markdown("It takes migration ´0043´, so yours keeps ´0042´. It stores a hash of each request, and no card data."),
	})
	t.migrator.read()
	t.auditor.read()
}

func (t *demoTeam) chaseAFlakyTest() {
	report := t.tester.send(api.SendRequest{
		To: []string{t.checkout.Name}, CC: []string{t.reviewer.Name}, Importance: api.High, Subject: "The flaky total is a real bug",
		Body: markdown(`´checkout.spec.ts´ fails 3 runs in 50, and the test is right:

- the total is rounded **before** the coupon if the tax request answers first
- it is rounded **after** the coupon otherwise

The log of a failing run is attached.`),
		Attachments: []api.File{{Name: "checkout-run-37.log", Data: []byte(`FAIL tests/e2e/checkout.spec.ts > applies a coupon to the total
  0.112s GET /tax      200
  0.131s GET /coupons  200
  expected: 53.99
  received: 54.00
`)}},
	})
	fix := t.checkout.reply(report, markdown(`Confirmed. It should round once, at the end:

´´´diff
- const total = round(subtotal + tax) * (1 - discount);
+ const total = round((subtotal + tax) * (1 - discount));
´´´

I will get to it after the picker.`))
	t.tester.claim(t.tester.paths("Round the total once", 20*time.Minute, "src/checkout/total.ts"))
	t.tester.reply(fix, markdown("I could do it now, but your claim covers ´total.ts´. I will take it as soon as you let go."))

	perform(t.demoStage, api.Caller{Via: api.ViaCLI, Place: t.backend.caller.Place}, api.Send, api.SendRequest{
		From: "ci", Subject: "Build 1204 passed", Body: "412 tests in 1m38s. Coverage is 87.4%.", Importance: api.Low,
	})
	for _, a := range t.agents {
		a.read()
	}
}

// getStuck leaves things for the person to sort out.
func (t *demoTeam) getStuck() {
	t.writer.away, t.migrator.away = true, true
	t.reviewer.tell(t.writer, "The guide still says CVV", "The form now calls it the security code. Could you change the three places in the guide?")

	freeze := t.backend.send(api.SendRequest{
		To: []string{t.migrator.Name}, Importance: api.Urgent, AckRequired: true, Subject: "Do not run 0042 in production yet",
		Body: markdown("It locks ´cards´ for about 40 seconds, and charges time out after 30. Please acknowledge."),
	})
	perform(t.demoStage, t.migrator.caller, api.Fetch, api.InboxRequest{ID: freeze})
	perform(t.demoStage, t.backend.caller, api.RequestTransfer, api.TransferRequest{
		Claim: t.lease, Reason: "I can rewrite it to run in batches", Timeout: time.Hour,
	})

	gone := t.hire("codex", t.backend.caller.Place, "upkeep", "Update the dependencies")
	gone.claim(gone.paths("Updating the dependencies", 3*time.Hour, "go.mod"))
	gone.at(api.SessionEnd)
	t.agents = t.agents[:len(t.agents)-1] // any call would bring it back

	perform(t.demoStage, t.auditor.caller, api.SetAttention, api.AttentionRequest{Inbound: api.Hold})
	t.backend.tell(t.auditor, "May I log the last four digits?", "Support wants them beside each failed charge. Is that within the rules?")

	t.checkout.send(api.SendRequest{To: []string{api.Overseer}, Importance: api.High, Subject: "Should “Save this card” be ticked by default?",
		Body: `The design does not say, and it is your decision:

- **Ticked:** more customers come back to a saved card, but some countries require an explicit choice
- **Unticked:** safe everywhere

I am going on with *unticked* until I hear from you.`})
}

// play plays the nth scene of the team's routine.
func (t *demoTeam) play(n int) {
	scenes := []struct {
		from, to              *demoAgent
		thread, subject, body string
	}{
		{t.tester, t.checkout, "test-runs", "Test runs", "Run %d is green, apart from the rounding case."},
		{t.checkout, t.reviewer, "card-picker", "The card picker", "Revision %d is pushed, with your comments dealt with."},
		{t.reviewer, t.checkout, "card-picker", "The card picker", "Round %d: nearly there. The picker loses focus when a card is removed."},
		{t.backend, t.checkout, "staging", "Staging", "Build %d is on staging. A thousand retried charges made no duplicate."},
		{t.checkout, t.tester, "test-runs", "Test runs", "Could you run the suite on revision %d?"},
	}
	scene := scenes[n%len(scenes)]
	scene.from.turn(func() {
		scene.from.send(api.SendRequest{
			To: []string{scene.to.Name}, Thread: scene.thread, Subject: scene.subject, Body: fmt.Sprintf(scene.body, n/len(scenes)+2),
		})
	})
}
