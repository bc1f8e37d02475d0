package engine_test

import (
	"bytes"
	"compress/gzip"
	"database/sql"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"os"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"agentmail/daemon/api"
	"agentmail/daemon/internal/store"
	"agentmail/integrations/resolve"
)

var writeFormat = flag.Bool("write-format", false, "save a store of the present format in testdata, with what it holds")

func firstMail() api.SendRequest {
	return api.SendRequest{
		To: []string{"raj"}, CC: []string{"eve"}, BCC: []string{api.Overseer}, Subject: "Schéma ✓", Body: "frozen\nfor good", Thread: "bd-1", Type: "task",
		Importance: api.High, AckRequired: true, IdempotencyKey: "k", Attachments: []api.File{{Name: "a.bin", Data: []byte{0, 1, 255}}},
	}
}

// fill gives a store something of every kind.
func (w *world) fill() {
	ana := w.prompted(app, "session-1")
	must(ana, api.Register, api.RegisterRequest{
		Name: "ana", Nickname: "The Planner", Role: "architect", Capabilities: []string{"go", "sql"}, Task: "the schema", Status: "away",
		Program: "claude-code", Model: "a-model", Preferences: &api.Preferences{NoImportances: []api.Importance{api.Low}, AutoRespond: true},
	})
	raj, eve, mal := w.manual(app, "raj"), w.manual(lib, "eve"), w.manual(lib, "mal")
	must(ana, api.EnsureProject, api.EnsureProjectRequest{Project: in(lib), NamePolicy: "coerce"})
	must(ana, api.EnsureProduct, api.ProductRequest{Key: "shop", Name: "The Shop", Link: in(app)})
	must(raj, api.Subscribe, api.SubscribeRequest{Product: "shop", Events: []string{"deployment"}})

	first := must(ana, api.Send, firstMail())
	w.pass(time.Minute)
	raj.fetch()
	must(raj, api.MarkRead, api.MarkRequest{IDs: []int64{first.ID}, Ack: true})
	must(eve, api.Send, api.SendRequest{Body: "right after all", Replaces: eve.reply(first.ID, "wrong").ID})
	must(ana, api.ResolveThread, api.ThreadRequest{Thread: "bd-1"})
	must(w.stranger(), api.Send, api.SendRequest{Project: in(app), From: "ci", Body: "built", Meta: map[string]string{"job": "41"}, NoSlack: true, TTL: new(day)})
	must(ana, api.Send, api.SendRequest{Body: "carried natively", AuditTo: "reviewer"})
	must(eve, api.Emit, api.EmitRequest{Product: "shop", Event: "deployment", Payload: json.RawMessage(`{"v":2}`)})
	raj.setContact(api.ContactsOnly)
	raj.answer("eve", true)
	mal.send("may I?", "raj")
	mal.setInbound(api.Hold)
	ana.send("for later", "mal")

	ana.reserve("src/**")
	raj.reserve("src/a.go")
	lease := must(ana, api.Acquire, api.AcquireRequest{Kind: api.WorkLease, Type: "plan", Key: "release", Label: "Release", Activity: "notes"}).Claim
	must(raj, api.RequestTransfer, api.TransferRequest{Claim: lease.ID, Reason: "I have time", Timeout: day})
	slot := must(raj, api.Acquire, api.AcquireRequest{Kind: api.BuildSlot, Key: "build"}).Claim
	must(w.dashboard(), api.Release, api.ReleaseRequest{Selection: api.Selection{IDs: []int64{slot.ID}}, Authority: "stuck"})
	must(w.script(app), api.PutNotes, api.PutNotesRequest{Notes: map[string]string{"plugin.key": "value"}})
	must(w.script(app), api.Import, api.Records{Messages: []api.MessageRecord{
		{UID: "32e427cc-102d-44f6-a67f-09fa724cff88", Time: api.At(w.now()), Project: app, Label: "old", Body: "imported", Broadcast: true},
	}})
}

// contents reads everything, as JSON.
func (w *world) contents() []byte {
	p := w.dashboard()
	held := must(p, api.ListClaims, api.ListClaimsRequest{AllProjects: true})
	resolve.Examine(held.Claims)
	encoded, err := json.MarshalIndent([]any{
		must(p, api.Export, api.ExportRequest{}), must(p, api.ListProjects, api.None{}), must(p, api.ListProducts, ""),
		must(p, api.ListAgents, api.ListAgentsRequest{AllProjects: true, Offline: true}), must(p, api.ListContacts, in(app)),
		held, must(p, api.ListClaims, api.ListClaimsRequest{AllProjects: true, Ended: true}),
		must(p, api.ListTransfers, api.ListTransfersRequest{AllProjects: true}), must(p, api.GetStats, api.StatsRequest{}),
		must(p, api.GetAttachment, api.AttachmentRequest{Message: 1}), must(p, api.GetNotes, api.GetNotesRequest{Keys: []string{"plugin.key"}}),
		must(p, api.GetOverview, api.OverviewRequest{}).Totals, w.script(app).search("schema OR built"), p.find("session-1").Name, p.find("The Planner").Name,
		p.message(must(p, api.FindImported, api.ImportedRef{Kind: api.OfMessage, UID: "32e427cc-102d-44f6-a67f-09fa724cff88"})).Body,
		must(w.script(app).as("ana"), api.Send, firstMail()).ID,
	}, "", " ")
	check(w.t, err)
	return encoded
}

func (w *world) schema() (text string) {
	db, err := sql.Open("sqlite", w.path)
	check(w.t, err)
	defer db.Close()
	check(w.t, db.QueryRow("SELECT group_concat(sql, char(10) ORDER BY name) FROM sqlite_schema").Scan(&text))
	return text
}

// wantAllOf lets a later release add fields, and nothing else.
func wantAllOf(t *testing.T, path string, was, is gjson.Result) {
	if !was.IsObject() && !was.IsArray() {
		equal(t, path, is.Raw, was.Raw)
		return
	}
	if was.IsArray() {
		equal(t, path+".#", len(is.Array()), len(was.Array()))
	}
	for key, value := range was.ForEach {
		wantAllOf(t, path+"."+key.String(), value, is.Get(gjson.Escape(key.String())))
	}
}

// worldOfFormat opens the store that was saved in a format.
func worldOfFormat(t *testing.T, format int) *world {
	packed, err := os.ReadFile(fmt.Sprint("testdata/format", format, ".db.gz"))
	check(t, err)
	unpacker, err := gzip.NewReader(bytes.NewReader(packed))
	check(t, err)
	database, err := io.ReadAll(unpacker)
	check(t, err)
	w := newWorld(t)
	w.spawn() // the session's process
	w.pass(time.Minute)
	check(t, os.WriteFile(w.path, database, 0o600))
	return w
}

// A store of every format that there has been opens whole. Once a format is
// released its files here never change; a new one adds its own with -write-format.
func TestStoresOfEveryFormatOpenWhole(t *testing.T) {
	fresh := newWorld(t)
	fresh.fill()
	if *writeFormat {
		name := fmt.Sprint("testdata/format", store.Version)
		check(t, os.WriteFile(name+".json", fresh.contents(), 0o600))
		check(t, fresh.engine.Close())
		database, err := os.ReadFile(fresh.path)
		check(t, err)
		var packed bytes.Buffer
		packer := gzip.NewWriter(&packed)
		_, err = packer.Write(database)
		check(t, err)
		check(t, packer.Close())
		check(t, os.WriteFile(name+".db.gz", packed.Bytes(), 0o600))
	}
	for format := 1; format <= store.Version; format++ {
		name := fmt.Sprint("testdata/format", format)
		held, err := os.ReadFile(name + ".json")
		check(t, err)
		w := worldOfFormat(t, format)
		wantAllOf(t, name, gjson.ParseBytes(held), gjson.ParseBytes(w.contents()))
		equal(t, "the schema is what migrations make of it", w.schema() == fresh.schema(), true)
	}
}

func TestFormat1KeepsItsPrivateThreadsAndOpenTransfers(t *testing.T) {
	w := worldOfFormat(t, 1)
	built := must(w.dashboard(), api.Search, api.SearchRequest{Project: in(app), Query: "built"}).Messages[0]
	raj := w.script(app).as("raj")
	equal(t, "a reply to private mail is private", raj.message(raj.reply(built.ID, "thanks").ID).NoSlack, true)
	equal(t, "a reply to other mail is", raj.message(raj.reply(1, "thanks").ID).NoSlack, false)

	w.pass(time.Hour)
	w.script(app).as("ana").fetch()
	equal(t, "the holder's day runs from now", must(raj, api.ListTransfers, api.ListTransfersRequest{}).Transfers[0].Deadline, api.At(w.now().Add(day)))
}
