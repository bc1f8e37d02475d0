package engine

import (
	"cmp"
	"slices"
	"strings"

	"agentmail/daemon/api"
	"agentmail/daemon/internal/changes"
	"agentmail/daemon/internal/mail"
	"agentmail/daemon/internal/roster"
)

// listAlarms implements [api.ListAlarms].
func listAlarms(c *roster.Call, _ api.None) (list api.AlarmList, err error) {
	all := roster.Scope{All: true}
	for _, n := range slices.Concat(changes.Needs(c, all), mail.PressingNeeds(c, all)) {
		key := []string{string(n.Kind), n.AgentUID}
		if n.Kind == api.NeedLost {
			key = append(key, n.Project.Key, n.Owner)
		}
		list.Alarms = append(list.Alarms, api.Alarm{
			Kind: n.Kind, Key: strings.Join(key, " "), Serial: cmp.Or(n.Change, n.Message, int64(n.Since)),
			Since: n.Since, Agent: n.Agent, Project: n.Project.Label,
		})
	}
	slices.SortStableFunc(list.Alarms, func(a, b api.Alarm) int {
		return slices.Index(api.NeedKinds, a.Kind) - slices.Index(api.NeedKinds, b.Kind)
	})
	return list, nil
}
