package notify

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"agentmail/configs"
	"agentmail/daemon/api"
)

// A world is the store and the outlet. Its tests run on synctest's clock, where a sleep takes no time.
type world struct {
	t      *testing.T
	mu     sync.Mutex
	alarms []api.Alarm
	notes  map[string]string
	writes int
	full   bool
	broken error
	shown  []string
}

func inWorld(t *testing.T, test func(*world)) {
	synctest.Test(t, func(t *testing.T) { test(&world{t: t, notes: map[string]string{}}) })
}

func (w *world) Do(_ context.Context, req api.Request) (json.RawMessage, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	switch {
	case req.Op == api.ListAlarms.Name:
		return json.Marshal(api.AlarmList{Alarms: w.alarms})
	case req.Op == api.GetNotes.Name:
		return json.Marshal(w.notes)
	case w.full:
		return nil, errors.New("the disk is full")
	}
	var put api.PutNotesRequest
	err := json.Unmarshal(req.Args, &put)
	maps.Copy(w.notes, put.Notes)
	w.writes++
	return []byte("{}"), err
}

func (*world) name() string { return "the test" }

func (*world) probe(context.Context) error { return nil }

func (w *world) show(_ context.Context, text string) (err error) {
	w.change(func() { w.shown, err = append(w.shown, text), w.broken })
	return err
}

func (w *world) change(f func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	f()
}

func (w *world) start() (a *alerter, stop func()) {
	a = newAlerter(w, slog.New(slog.DiscardHandler))
	ctx, cancel := context.WithCancel(w.t.Context())
	var running sync.WaitGroup
	running.Go(func() { a.Run(ctx, w) })
	synctest.Wait()
	return a, func() {
		cancel()
		running.Wait()
	}
}

func (w *world) raise(kind api.NeedKind, agent string, serial int64) {
	alarm := api.Alarm{Kind: kind, Key: string(kind) + agent, Serial: serial, Since: api.At(time.Now()), Agent: agent, Project: "app"}
	w.change(func() { w.alarms = append(w.alarms, alarm) })
}

func (w *world) settle() { w.change(func() { w.alarms = nil }) }

// after lets time pass, and wants just these alerts in it.
func (w *world) after(d time.Duration, want ...string) {
	w.t.Helper()
	time.Sleep(d)
	synctest.Wait()
	var got []string
	w.change(func() { got, w.shown = w.shown, nil })
	if !slices.Equal(got, want) {
		w.t.Errorf("the alerts were %q, want %q", got, want)
	}
}

const anaWrote = "ana (app) wrote to you."

func TestEachNeedAlertsOnce(t *testing.T) {
	inWorld(t, func(w *world) {
		_, stop := w.start()
		w.raise(api.NeedAnswer, "ana", 5)
		w.after(lookEvery+gather, anaWrote)
		w.after(time.Hour)
		stop()
		w.start()
		w.after(time.Hour)

		w.settle()
		w.after(time.Hour)
		w.raise(api.NeedAnswer, "ana", 4) // an older one, now that the newest is read
		w.after(time.Hour)
		w.raise(api.NeedAnswer, "ana", 6)
		w.after(time.Hour, anaWrote)
		w.change(func() {
			if w.writes != 3 {
				w.t.Errorf("%d writes, want one to begin and one for each alert", w.writes)
			}
		})
	})
}

func TestOnlyTheFirstStartPassesOverABacklog(t *testing.T) {
	inWorld(t, func(w *world) {
		w.raise(api.NeedLost, "bob", 1)
		w.after(time.Second)
		_, stop := w.start()
		w.after(time.Hour)
		stop()
		w.raise(api.NeedAnswer, "ana", 1)
		w.after(time.Hour)
		w.start()
		w.after(time.Hour, anaWrote)
	})
}

func TestNeedsThatComeTogetherShareAnAlert(t *testing.T) {
	inWorld(t, func(w *world) {
		w.start()
		w.raise(api.NeedApproval, "bob", 1)
		w.after(lookEvery + gather/2)
		w.raise(api.NeedAnswer, "ana", 1)
		w.after(gather/2, "bob (app) is waiting for your approval.\n"+anaWrote)

		for i := range 20 {
			w.raise(api.NeedAnswer, fmt.Sprint("a", i), 1)
			w.after(time.Second)
		}
		w.after(rest, "a0 (app) wrote to you.\na1 (app) wrote to you.\na2 (app) wrote to you.\na3 (app) wrote to you.\nAnd 16 more: see 'agent-mail top'.")
	})
}

func TestANeedThatPassesAtOnceIsNoAlert(t *testing.T) {
	inWorld(t, func(w *world) {
		w.start()
		w.raise(api.NeedFailed, "bob", 1)
		w.after(lookEvery + gather/2)
		w.settle()
		w.after(time.Hour)
	})
}

func TestAFullDiskDelaysAnAlertAndDoesNotRepeatIt(t *testing.T) {
	inWorld(t, func(w *world) {
		w.start()
		w.change(func() { w.full = true })
		w.raise(api.NeedAnswer, "ana", 1)
		w.after(time.Hour)
		w.change(func() { w.full = false })
		w.after(time.Hour, anaWrote)
	})
}

func TestAFailureIsAProblemUntilAnAlertGetsThrough(t *testing.T) {
	for failure, want := range map[error]string{errors.New("it broke"): "it broke", noDesktop("a server"): ""} {
		inWorld(t, func(w *world) {
			w.broken = failure
			a, _ := w.start()
			w.raise(api.NeedAnswer, "ana", 1)
			w.after(time.Hour, anaWrote)
			if got := a.Problem(); got != want {
				w.t.Errorf("the problem is %q, want %q", got, want)
			}
			w.change(func() { w.broken = nil })
			if status := a.CheckAlerts(w.t.Context(), api.CheckAlertsRequest{Test: true}); status.Problem != "" || a.Problem() != "" {
				w.t.Errorf("after a test alert: %+v", status)
			}
			w.after(0, testText)
		})
	}
}

func TestNamesStayShortAndOnTheirLine(t *testing.T) {
	got := text([]api.Alarm{{Kind: api.NeedLost, Agent: "a\nb\x1b[2J\x00", Project: strings.Repeat("p", 1000)}})
	if strings.ContainsAny(got, "\n\x1b\x00") || len(got) > 200 {
		t.Errorf("the text is %q", got)
	}
}

func TestOffRunsNothing(t *testing.T) {
	if runners := Runners(configs.Settings{NotifyCommand: "off"}, nil); runners != nil {
		t.Errorf("got %v", runners)
	}
}
