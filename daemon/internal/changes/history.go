package changes

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"agentmail/daemon/api"
	"agentmail/daemon/api/render"
	"agentmail/daemon/internal/mail"
	"agentmail/daemon/internal/roster"
	"agentmail/daemon/internal/store"
)

// makers returns who made each of some commits and stashes, where that is known.
func (all *authors) makers(k checkout, objects []string) map[string]api.Author {
	if len(objects) == 0 {
		return nil
	}
	found := map[string]api.Author{}
	for _, object := range objects {
		if maker := store.Value[api.Author](all.c.Tx, "SELECT author FROM objects WHERE project = ? AND id = ?", k.project, object); maker != "" {
			found[object] = all.of(maker)
		}
	}
	return found
}

// users returns the running agents that work in the checkout, each before its subagents.
func (k checkout) users(c *roster.Call, all *authors) (users []api.Author) {
	for _, a := range c.Online(c.ProjectAt(api.Place{Project: k.project})) {
		if id := c.AuthorOf(a); id != 0 && a.Owner == 0 && a.Session != nil && a.Session.Checkout == k.path {
			users = append(users, all.of(authorID(id)))
			for _, subagent := range c.Subagents(a) {
				users = append(users, all.of(authorID(subagent.ID)))
			}
		}
	}
	// An agent may also work there from a session that is elsewhere.
	for _, f := range k.files(c, "TRUE") {
		for _, share := range all.shares(f.FileState) {
			if share.Owner.Certain() && !slices.Contains(users, share.Owner) {
				users = append(users, share.Owner)
			}
		}
	}
	return slices.DeleteFunc(users, func(a api.Author) bool { return !all.anyLive(a) })
}

// recordMove notes who made what, and tells those whom the move concerns. A commit on top concerns nobody.
func (k checkout) recordMove(c *roster.Call, all *authors, m api.Move) {
	c.Exec("UPDATE checkouts SET refs = ? WHERE id = ?", toJSON(m.To), k.id)
	mover, makers := all.of(m.By), all.makers(k, slices.Concat(m.Dropped, m.Orphaned, m.Unstashed))
	for _, object := range m.Made {
		if maker := cmp.Or(makers[m.Rewrites[object]], mover); maker != api.ThePerson {
			c.Exec("INSERT OR IGNORE INTO objects VALUES (?, ?, ?, 0, ?)", k.project, object, maker, c.Now)
		}
	}
	// Every checkout will see that these have gone, and only the first is to tell.
	isOldNews := func(object string) bool {
		return makers[object] == "" || c.Exec("UPDATE objects SET gone = 1 WHERE project = ? AND id = ? AND NOT gone", k.project, object) == 0
	}
	m.Orphaned, m.Unstashed = slices.DeleteFunc(slices.Clone(m.Orphaned), isOldNews), slices.DeleteFunc(slices.Clone(m.Unstashed), isOldNews)
	if mover != api.ThePerson {
		tellMakers(c, all, mover, "a stash", byMaker(m.Unstashed, makers))
	}
	who := all.who(mover)
	if mover == api.ThePerson {
		who += ", or from another checkout"
	}
	news := map[api.Author]string{}
	var toAll string
	switch {
	case m.From.Head == "" || (m.From.Merging && m.From.Branch == "" && len(m.Dropped) == 0):
	case m.To.Branch != m.From.Branch && !m.To.Merging:
		toAll = fmt.Sprintf("The branch in your checkout has been changed by %s, so your next commit may not land where you expect. Check with 'git status'.", who)
	case slices.ContainsFunc(m.Dropped, func(commit string) bool { return makers[commit] != mover }):
		toAll = fmt.Sprintf("The branch in your checkout has been reset or rewritten by %s; it was at %.10s. Check with 'git log'.", who, m.From.Head)
	}
	if toAll != "" {
		for _, user := range k.users(c, all) {
			// What the person does between an agent's turns is for them to tell it.
			if began := all.each(user)[0].agent.Session; mover != api.ThePerson || (began != nil && began.Began != 0 && began.Began <= k.seen) {
				news[user] = toAll
			}
		}
	}
	for maker, commits := range byMaker(m.Orphaned, makers) {
		if mover == api.ThePerson || maker.Meets(mover) || !all.anyLive(maker) {
			continue
		}
		count := render.Count(len(commits), "commit")
		for _, one := range maker.Each() {
			news[one] = fmt.Sprintf("%s dropped or rewrote %s of yours. The old history is at %.10s; compare it with 'git log'.", all.who(mover), count, commits[0])
		}
		if actor := all.each(without(mover, api.ThePerson)); len(actor) == 1 && actor[0].Live {
			mail.Warn(c, actor[0].agent, actor[0].subagent,
				fmt.Sprintf("While your command ran, %s by %s was dropped or rewritten. The old history is at %.10s.", count, all.who(maker), commits[0]))
		}
	}
	for _, id := range slices.Sorted(maps.Keys(news)) {
		if hearer := all.each(id)[0]; hearer.Live && without(mover, api.ThePerson) != id {
			mail.WarnOfBranch(c, hearer.agent, hearer.subagent, news[id])
		}
	}
}

func byMaker(objects []string, makers map[string]api.Author) map[api.Author][]string {
	made := map[api.Author][]string{}
	for _, object := range objects {
		if maker := makers[object]; maker != "" {
			made[maker] = append(made[maker], object)
		}
	}
	return made
}

// tellOfTaking is for commits that the caller is about to take off a remote's branch, which no scan will show.
func (k checkout) tellOfTaking(c *roster.Call, all *authors, objects []string) error {
	if len(objects) == 0 {
		return nil
	}
	actor, err := c.Recognize()
	if err == nil {
		tellMakers(c, all, all.caller(actor), "pushed commits", byMaker(objects, all.makers(k, objects)))
	}
	return err
}

// tellMakers gives agents the id by which git still has what another has taken from them.
func tellMakers(c *roster.Call, all *authors, taker api.Author, what string, taken map[api.Author][]string) {
	for maker, made := range taken {
		for _, hearer := range all.each(maker) {
			if hearer.Live && !maker.Meets(taker) {
				mail.WarnOfLoss(c, hearer.agent, hearer.subagent, fmt.Sprintf(
					"%s took away %s of yours. Git keeps that for some weeks as %.10s: give the id to 'git stash apply' or 'git branch'.", all.who(taker), what, made[0]))
			}
		}
	}
}
