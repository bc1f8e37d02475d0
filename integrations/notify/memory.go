package notify

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"time"

	"agentmail/daemon/api"
)

const (
	noteKey = "alerts.told"
	// remember outlasts a need's leaving the list and coming back, as when its session is resumed.
	remember = 30 * 24 * time.Hour
)

// A memory is what the person has been told, by [api.Alarm.Key].
type memory map[string]entry

type entry struct {
	Serial int64    `json:"serial"`
	Listed api.Time `json:"listed"`
}

// recall reads the memory. If there is none, what was there before we started counts as told.
func (a *alerter) recall(ctx context.Context, s api.Service, alarms []api.Alarm) (told memory, err error) {
	notes, err := api.GetNotes.Call(ctx, s, api.Caller{}, api.GetNotesRequest{Keys: []string{noteKey}})
	if err != nil {
		return nil, err
	}
	if json.Unmarshal([]byte(notes[noteKey]), &told) == nil && told != nil {
		return told, nil
	}
	told = memory{}
	backlog := slices.DeleteFunc(slices.Clone(alarms), func(alarm api.Alarm) bool { return alarm.Since >= a.started })
	return told, told.keep(ctx, s, backlog, api.At(time.Now()))
}

func (m memory) news(alarms []api.Alarm) []api.Alarm {
	return slices.DeleteFunc(slices.Clone(alarms), func(alarm api.Alarm) bool { return alarm.Serial <= m[alarm.Key].Serial })
}

// keep adds the alarms, and writes the memory to the store.
func (m memory) keep(ctx context.Context, s api.Service, alarms []api.Alarm, now api.Time) error {
	for _, alarm := range alarms {
		m[alarm.Key] = entry{max(alarm.Serial, m[alarm.Key].Serial), now}
	}
	maps.DeleteFunc(m, func(_ string, e entry) bool { return now.Sub(e.Listed) > remember })
	encoded, _ := json.Marshal(m) // it is plain data
	_, err := api.PutNotes.Call(ctx, s, api.Caller{}, api.PutNotesRequest{Notes: map[string]string{noteKey: string(encoded)}})
	return err
}
