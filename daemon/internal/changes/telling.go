package changes

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"agentmail/daemon/api"
	"agentmail/daemon/api/render"
	"agentmail/daemon/internal/claims"
	"agentmail/daemon/internal/mail"
	"agentmail/daemon/internal/pattern"
	"agentmail/daemon/internal/roster"
	"agentmail/daemon/internal/store"
)

// A blow is what one actor has taken from one owner, in however many files.
type blow struct {
	owner, actor api.Author
	render.Amount
	ids   []int64
	since api.Time
	// elsewhere ends a command that recovers it, if it cannot go back where it was.
	elsewhere string
}

const toAnotherFolder = " --to A_NEW_FOLDER"

func blowsOf(all *authors, losses []change) (blows []*blow) {
	for _, g := range losses {
		owner, actor := all.of(g.loss.Owner), all.of(g.Owner)
		i := slices.IndexFunc(blows, func(b *blow) bool { return b.owner == owner && b.actor == actor })
		if i < 0 {
			i, blows = len(blows), append(blows, &blow{owner: owner, actor: actor, since: g.time})
		}
		blows[i].Add(g.path, g.loss, g.before.Now.NoCopy)
		if g.after.NoCopy { // which recovering must not write over
			blows[i].elsewhere = toAnotherFolder
		}
		blows[i].ids = append(blows[i].ids, g.id)
	}
	return blows
}

// command undoes the blow, and no other.
func (b *blow) command() string {
	var words []string
	for ids := b.ids; len(ids) > 0; {
		last := 0
		for last+1 < len(ids) && ids[last+1] == ids[last]+1 {
			last++
		}
		word := fmt.Sprint(ids[0])
		if last > 0 {
			word += fmt.Sprint("-", ids[last])
		}
		words, ids = append(words, word), ids[last+1:]
	}
	const most = 100
	if len(words) > most {
		words = []string{fmt.Sprint(b.ids[0], "-", b.ids[len(b.ids)-1])}
	}
	return "agent-mail recover " + strings.Join(words, " ") + b.elsewhere
}

// tellOfLosses tells both sides of each loss that nobody has heard of. An agent is blamed only for what is surely its doing.
func (k checkout) tellOfLosses(c *roster.Call, all *authors, gone bool) {
	untold := k.losses(c, "l.state = 'lost' AND NOT l.told")
	if len(untold) == 0 {
		return
	}
	c.Exec("UPDATE losses SET told = 1 WHERE checkout_id = ? AND state = 'lost' AND NOT told", k.id)
	c.Emit(api.LossChanged, store.About{})
	for _, b := range blowsOf(all, untold) {
		if gone {
			b.elsewhere = toAnotherFolder
		}
		for _, id := range api.AnyOf(b.owner, b.actor).Each() {
			switch hearer := all.each(id)[0]; {
			case !hearer.Live:
			case b.owner.Meets(id) && b.actor != id:
				mail.WarnOfLoss(c, hearer.agent, hearer.subagent, b.toOwner(all, id))
			default:
				mail.Warn(c, hearer.agent, hearer.subagent, b.toActor(all, id))
			}
		}
	}
}

// withdrawNews spares some authors the news of their losses, if they have all been made good before it was heard.
func withdrawNews(c *roster.Call, all *authors, owners api.Author) {
	if owners == "" {
		return
	}
	stillLost := api.AnyOf(store.Column[api.Author](c.Tx, "SELECT DISTINCT owner FROM losses WHERE state = 'lost'")...)
	for _, id := range all.of(owners).Each() {
		if owner := all.each(id)[0]; owner.agent != nil && !all.of(stillLost).Meets(id) {
			c.Exec("DELETE FROM warnings WHERE agent_id = ? AND subagent_id = ? AND loss > 0 AND text GLOB '*recover --all*'", owner.agent.ID, owner.subagent)
		}
	}
}

// tellOfMakingWay tells agents whose lines a recovery has replaced.
func tellOfMakingWay(c *roster.Call, all *authors, replaced []change) {
	for _, b := range blowsOf(all, replaced) {
		hearer := all.each(b.owner)[0]
		mail.WarnOfLoss(c, hearer.agent, hearer.subagent, fmt.Sprintf("%s got back the work that you had removed, and that replaced your %s. %s",
			all.who(b.actor), b.Named(), b.Remedy("If you still need yours, agree with it first, and then run: "+b.command())))
	}
}

// without is an author less one of those that it may be.
func without(a, one api.Author) api.Author {
	return api.AnyOf(slices.DeleteFunc(a.Each(), func(other api.Author) bool { return other == one })...)
}

func (b *blow) toOwner(all *authors, hearer api.Author) string {
	work := "your " + b.Named()
	if !b.owner.Certain() {
		work = b.String() + ", which may be yours"
	}
	text := fmt.Sprintf("%s removed or rewrote %s.", all.who(b.actor), work)
	advice := "To get that back and keep the rest, run: agent-mail recover --all"
	switch {
	case b.actor.Meets(hearer):
		text = fmt.Sprintf(
			"Something removed or rewrote %s, while a command of yours and one of %s were both running.",
			work,
			all.who(without(b.actor, hearer)),
		)
		advice = "Unless you meant that, run: agent-mail recover --all"
	case !b.actor.Certain():
		text = fmt.Sprintf("Something removed or rewrote %s. It may have been %s.", work, all.who(b.actor))
	}
	return text + " " + b.Remedy(advice+b.elsewhere)
}

func (b *blow) toActor(all *authors, hearer api.Author) string {
	owner := all.who(without(b.owner, hearer))
	text := fmt.Sprintf("Your last change removed or rewrote %s, the work of %s.", b.Named(), owner)
	advice := "Unless that was agreed, put it back: " + b.command()
	switch {
	case !b.actor.Certain():
		text = fmt.Sprintf("While a command of yours was running, something removed or rewrote %s, the work of %s. It may not have been you.", b, owner)
		advice = "If it was, put it back: " + b.command()
	case b.owner.Meets(hearer):
		text = fmt.Sprintf("Your last change removed %s, which may be the work of %s.", b.Named(), owner)
	}
	return text + " " + b.Remedy(advice)
}

// tellOfBreaches tells both sides of changes that have got past a claim.
func tellOfBreaches(c *roster.Call, all *authors, at api.Place, actor api.Author, files []api.FileName) {
	if c.Settings.EditGuard == "off" || actor.Meets(api.ThePerson) {
		return
	}
	// It is a breach only if none of those who may have made it had the right.
	var breaches []claims.Breach
	for i, suspect := range all.each(actor) {
		if suspect.agent == nil {
			return
		}
		theirs := claims.Breaches(c, c.ActorFor(suspect.agent, suspect.subagent), at, files)
		if i == 0 {
			breaches = theirs
		}
		breaches = slices.DeleteFunc(breaches, func(b claims.Breach) bool {
			return !slices.ContainsFunc(theirs, func(other claims.Breach) bool { return other.Claim == b.Claim })
		})
	}
	const most = 5
	for _, b := range breaches[:min(len(breaches), most)] {
		count := render.Count(len(b.Files), "file")
		mail.Warn(
			c,
			b.Holder,
			b.Subagent,
			fmt.Sprintf("A command of %s changed %s under your claim %d. 'agent-mail changes' shows what.", all.who(actor), count, b.Claim),
		)
		for _, suspect := range all.each(actor) {
			text := fmt.Sprintf("You changed %s that %q has claimed (claim %d). It has been told; agree with it before you go on.", count, b.Name, b.Claim)
			if !actor.Certain() {
				text = fmt.Sprintf("While a command of yours was running, something changed %s that %q has claimed (claim %d).", count, b.Name, b.Claim)
			}
			mail.Warn(c, suspect.agent, suspect.subagent, text)
		}
	}
}

// Needs finds the losses that no running agent will see to.
func Needs(c *roster.Call, scope roster.Scope) (needs []api.Need) {
	all := newAuthors(c)
	for _, k := range loadCheckouts(c, "id IN (SELECT checkout_id FROM losses WHERE state = 'lost') AND "+
		roster.InScope("(SELECT id FROM projects WHERE key = checkouts.project)"), scope.Arg()) {
		for _, b := range blowsOf(all, k.openLosses(c)) {
			if all.anyLive(b.owner) && !b.owner.Meets(api.ThePerson) {
				continue
			}
			whose := "the work of " + all.name(b.owner)
			if b.owner == api.ThePerson {
				whose = "your work"
			}
			need := api.Need{Kind: api.NeedLost, Since: b.since, Project: c.ProjectAt(api.Place{Project: k.project}).Project, Agent: all.name(b.actor)}
			need.Owner, need.Change = all.name(b.owner), slices.Max(b.ids)
			need.Text = fmt.Sprintf("%s took away %s, %s. %s", need.Agent, b.Named(), whose, b.Remedy("To get it back, run: "+b.command()))
			if actor := all.each(b.actor)[0]; actor.agent != nil {
				need.AgentUID = actor.agent.UID
			}
			needs = append(needs, need)
		}
	}
	return needs
}

// NoteUnderway finds the running agents that are changing the files of a new claim, and tells both sides.
func NoteUnderway(c *roster.Call, got *api.Acquired) {
	if got.Claim == nil || got.Claim.Revision != 1 || len(got.Claim.Paths) == 0 {
		return
	}
	actor, _ := c.Actor() // the claim has been made as this one
	all := newAuthors(c)
	work := all.liveWorkAt(got.Claim.Paths)
	delete(work, all.caller(actor))
	for _, owner := range slices.Sorted(maps.Keys(work)) {
		peer := all.each(owner)[0]
		if sameSession := peer.agent.UID == got.Claim.Owner.UID || actor.Is(peer.agent.ID); sameSession && (peer.subagent == 0 || c.SubagentOf(actor) == 0) {
			continue
		}
		got.Underway = append(got.Underway, api.Underway{Agent: peer.Name, Files: len(work[owner].Files)})
		effect := "You cannot edit there until it lets go, so agree with it by mail."
		if got.Claim.Shared {
			effect = "You may both edit there."
		}
		mail.Warn(c, peer.agent, peer.subagent,
			fmt.Sprintf("%q has claimed (claim %d) where you have %s. %s", got.Claim.Owner.Name, got.Claim.ID, work[owner].Named(), effect))
	}
}

// liveWorkAt adds up what each running agent has uncommitted at some paths.
func (all *authors) liveWorkAt(paths []api.Path) map[api.Author]*render.Amount {
	work := map[api.Author]*render.Amount{}
	for _, k := range loadCheckouts(all.c, "path = ?", paths[0].Checkout) {
		for _, f := range covered(k.files(all.c, "TRUE"), k.path, paths, func(f api.KnownFile) api.FileName { return f.Path }) {
			for _, share := range all.shares(f.FileState) {
				if !share.Owner.Certain() || !all.anyLive(share.Owner) {
					continue
				}
				if work[share.Owner] == nil {
					work[share.Owner] = &render.Amount{}
				}
				work[share.Owner].Add(f.Path, share, false)
			}
		}
	}
	return work
}

// covered returns the items whose files some paths cover, or with no paths all.
func covered[T any](items []T, checkout string, paths []api.Path, fileOf func(T) api.FileName) []T {
	if len(paths) == 0 {
		return items
	}
	var patterns []pattern.Pattern
	for _, p := range paths {
		if compiled, err := pattern.Compile(p); err == nil && p.Checkout == checkout {
			patterns = append(patterns, compiled)
		}
	}
	return slices.DeleteFunc(items, func(item T) bool {
		file := fileOf(item)
		// A folder that has been deleted is taken for a file when it is typed.
		below := slices.ContainsFunc(paths, func(p api.Path) bool {
			return p.Checkout == checkout && api.FileName(p.Folding.Key(string(file))).Under(api.FileName(p.Folding.Key(p.Path)))
		})
		return !below && !slices.ContainsFunc(patterns, func(p pattern.Pattern) bool { return new(pattern.Matcher).Overlap(p, pattern.File(string(file))) })
	})
}
