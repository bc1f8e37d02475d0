package importer_test

import (
	"strings"
	"testing"

	"agentmail/configs"
	"agentmail/daemon/api"
	"agentmail/daemon/client"
	"agentmail/daemon/data"
)

// Whatever is read can be stored: no batch fails, no message is turned away, a
// second import adds nothing, and the store stays sound.
func FuzzImport(f *testing.F) {
	const owner = `"project":"/gone/app","createdAt":"2026-01-01T00:00:00Z","owner":{"sessionId":"s1","label":"Open Willow"}`
	f.Add(mail("a", 1, `"meta":{"toSession":"s1","n":1},"threadId":"Plan","expiresAt":1800000000,`)+`{"messageId":"a","status":"held","sessionId":"s1"}`+"\na\n",
		`{"id":"k","type":"path","paths":[{"path":"src","pathType":"directory"}],`+owner+`}`)
	f.Add(mail("a", 2, `"replyTo":"b","from":"/gone/lib","origin":{"sessionId":"s1"},`)+mail("b", 1, `"replyTo":"a","delivery":"audit","idempotencyKey":"i",`),
		`{"id":"k","resource":{"type":"task","key":"1"},"resourceType":"task","resourceKey":"1","requester":{"label":"ops"},"status":"accepted",`+owner+`}`)
	f.Add(`{"at":"2026-01-01T00:00:00Z","coordinationId":"r","project":"/gone/app","kind":"path-claim","resourceLabel":"/gone/app/x"}`,
		`{"id":"k","type":"experiment","number":1,"notebook":"lab","sessionId":"s1","cwd":"/gone/app","displayName":"Overseer",`+owner+`}`)
	f.Add(mail("a", 1, `"replyTo":"`+strings.Repeat("Ⱥ", api.MaxLabel/2)+`",`), "") // longer in lower case
	f.Fuzz(func(t *testing.T, log, document string) {
		// Each kind of file takes the records that are its own, and skips the rest.
		records, _ := read(t, files{
			"inbox/app.jsonl": log, "receipts/app.jsonl": log, "read/app.read": log, "forced-recoveries.jsonl": log, "read/app.json": document,
			"claims/p/1.json": document, "work/p/1.json": document, "transfers/1.json": document, "registry/1.json": document, "session-names/1.json": document,
		})
		if len(records.Agents)+len(records.Messages)+len(records.Claims) == 0 {
			return
		}
		home := t.TempDir()
		paths, err := configs.Locate(func(name string) string { return map[string]string{"HOME": home}[name] })
		check(t, err)
		store, file := &client.Client{Paths: paths}, data.Open(paths.Database)
		defer store.Close()
		defer file.Close()

		first, err := api.Import.Call(t.Context(), store, api.Caller{}, records)
		check(t, err)
		if first.Messages != len(records.Messages) {
			t.Errorf("of %d messages: %+v", len(records.Messages), first)
		}
		again, err := api.Import.Call(t.Context(), store, api.Caller{}, records)
		check(t, err)
		want(t, "what a second import adds", again.Agents+again.Messages+again.Claims, 0)
		checks, err := file.Examine(t.Context())
		check(t, err)
		for _, c := range checks {
			want(t, c.Name, strings.Join(c.Problems, "\n"), "")
		}
	})
}
