package mail

import (
	"strings"

	"agentmail/daemon/api"
	"agentmail/daemon/internal/roster"
	"agentmail/daemon/internal/store"
)

// mostWarnings keeps a notice short. Later ones are dropped until these are given.
const mostWarnings = 10

// DeferWarning implements [api.DeferWarning].
func DeferWarning(c *roster.Call, w api.Warning) (api.None, error) {
	actor, err := c.NeedAgent()
	if err == nil {
		Warn(c, actor.Agent, max(0, c.SubagentOf(actor)), w.Text)
	}
	return api.None{}, err
}

// Warn has an agent, or one of its subagents, told something by its next hook.
func Warn(c *roster.Call, a *roster.Agent, subagent int64, text string) {
	warn(c, c.Host(a), subagent, text, false)
}

// WarnOfLoss is [Warn] for news that also wakes an agent, as direct mail would.
func WarnOfLoss(c *roster.Call, a *roster.Agent, subagent int64, text string) {
	a = c.Host(a)
	hooked := a.Session != nil && a.Session.Hooked
	idle := subagent == 0 && !c.InTurn(a)
	if idle || !hooked {
		Notify(c, a, a.Project, text, true)
	}
	if hooked || subagent != 0 {
		warn(c, a, subagent, text, true)
		if idle {
			c.Exec("UPDATE warnings SET loss = ? WHERE agent_id = ? AND text = ?", lossMailed, a.ID, text)
		}
	}
}

// lossMailed marks news of a loss that has gone by mail too, where 1 marks one that has not.
const lossMailed = 2

func warn(c *roster.Call, a *roster.Agent, subagent int64, text string, loss bool) {
	// Losses have a limit of their own, so that lesser news never crowds them out.
	if store.Value[int](c.Tx, "SELECT count(*) FROM warnings WHERE agent_id = ? AND subagent_id = ? AND (loss > 0) = ?", a.ID, subagent, loss) < mostWarnings {
		c.Exec("INSERT INTO warnings VALUES (?, ?, ?, ?, 0)", a.ID, text, subagent, loss)
	}
}

// WarnOfBranch is [Warn] for news that an agent must have before it commits. Only the latest is kept.
func WarnOfBranch(c *roster.Call, a *roster.Agent, subagent int64, text string) {
	c.Exec("DELETE FROM warnings WHERE agent_id = ? AND subagent_id = ? AND of_branch", a.ID, subagent)
	c.Exec("INSERT INTO warnings VALUES (?, ?, ?, 0, 1)", a.ID, text, subagent)
}

// TakeBranchNews implements [api.TakeBranchNews].
func TakeBranchNews(c *roster.Call, _ api.None) (string, error) {
	actor, err := c.Recognize()
	if err != nil || actor.Agent == nil {
		return "", err
	}
	const news = "FROM warnings WHERE agent_id = ? AND subagent_id = ? AND of_branch"
	texts := store.Column[string](c.Tx, "SELECT text "+news, actor.Agent.ID, c.SubagentOf(actor))
	if len(texts) > 0 {
		c.Exec("DELETE "+news, actor.Agent.ID, c.SubagentOf(actor))
	}
	return strings.Join(texts, " "), nil
}

// HasYetToHearOfLoss reports whether an agent has news of lost work waiting for a hook.
func HasYetToHearOfLoss(c *roster.Call, agent int64) bool {
	return store.Value[bool](c.Tx, "SELECT 1 FROM warnings WHERE agent_id = ? AND loss > 0 LIMIT 1", agent)
}

func takeWarnings(c *roster.Call, a *roster.Agent, subagent int64) string {
	texts := store.Column[string](c.Tx, "SELECT text FROM warnings WHERE agent_id = ? AND subagent_id = ? ORDER BY rowid", a.ID, subagent)
	if len(texts) > 0 {
		c.Exec("DELETE FROM warnings WHERE agent_id = ? AND subagent_id = ?", a.ID, subagent)
	}
	return strings.Join(texts, "\n")
}

// mailLosses wakes an agent that has gone idle before a hook could tell it of lost work.
func mailLosses(c *roster.Call, a *roster.Agent) {
	const unmailed = " WHERE agent_id = ? AND subagent_id = 0 AND loss = 1"
	if texts := store.Column[string](c.Tx, "SELECT text FROM warnings"+unmailed, a.ID); len(texts) > 0 {
		c.Exec("UPDATE warnings SET loss = ?"+unmailed, lossMailed, a.ID)
		Notify(c, a, a.Project, strings.Join(texts, " "), true)
	}
}
