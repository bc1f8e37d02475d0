package changes

import (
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
	for _, object := range m.Made {
		c.Exec("INSERT OR IGNORE INTO objects VALUES (?, ?, ?, ?)", k.project, object, m.By, c.Now)
	}
	mover, makers := all.of(m.By), all.makers(k, m.Dropped)
	news := map[api.Author]string{}
	var toAll string
	switch {
	case m.From.Head == "" || (m.From.Merging && m.From.Branch == "" && len(m.Dropped) == 0):
	case m.To.Branch != m.From.Branch && !m.To.Merging:
		toAll = fmt.Sprintf("The branch in your checkout has been changed by %s, so your next commit would not land where it did. Check with 'git status'.", all.who(mover))
	case slices.ContainsFunc(m.Dropped, func(commit string) bool { return makers[commit] != mover }):
		toAll = fmt.Sprintf("The branch in your checkout has been reset or rewritten by %s; it was at %.10s. Check with 'git log'.", all.who(mover), m.From.Head)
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
			news[one] = fmt.Sprintf("%s dropped or rewrote %s of yours. The old history is at %.10s; compare it with 'git log'.", all.who(mover), count, m.From.Head)
		}
		if actor := all.each(without(mover, api.ThePerson)); len(actor) == 1 && actor[0].Live {
			mail.Warn(c, actor[0].agent, actor[0].subagent,
				fmt.Sprintf("While your command ran, %s by %s left the branch or was rewritten. The old history is at %.10s.", count, all.who(maker), m.From.Head))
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

// tellOfTaking gives the makers of some commits and stashes the id by which git still has them.
func (k checkout) tellOfTaking(c *roster.Call, all *authors, objects []string) error {
	if len(objects) == 0 {
		return nil
	}
	actor, err := c.Recognize()
	if err != nil {
		return err
	}
	for maker, made := range byMaker(objects, all.makers(k, objects)) {
		for _, hearer := range all.each(maker) {
			if hearer.Live {
				mail.WarnOfLoss(c, hearer.agent, hearer.subagent, fmt.Sprintf(
					"%s is taking away a stash or commits of yours. Git keeps them for some weeks as %.10s: use 'git stash apply' or 'git branch' with that id.",
					all.who(all.caller(actor)), made[0]))
			}
		}
	}
	return nil
}
