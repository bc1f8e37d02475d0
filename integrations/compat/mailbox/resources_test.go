package mailbox

import (
	"context"
	"encoding/json"
	"net/url"
	"slices"
	"strings"
	"testing"

	"agentmail/configs"
	"agentmail/daemon/api"
	"agentmail/daemon/client"
	"agentmail/integrations/mcp/tool"
)

// onlyReads fails a test that asks for a change.
type onlyReads struct {
	api.Service
	t *testing.T
}

func (s onlyReads) Do(ctx context.Context, req api.Request) (json.RawMessage, error) {
	if req.ID != "" {
		s.t.Fatalf("reading a resource ran %s", req.Op)
	}
	return s.Service.Do(ctx, req)
}

// storeWithMail has a claim, and a message to raj with an attachment.
func storeWithMail(f *testing.F, ana api.Caller) api.Service {
	must := func(_ any, err error) {
		if err != nil {
			f.Fatal(err)
		}
	}
	home := f.TempDir()
	paths, err := configs.Locate(func(name string) string { return map[string]string{"HOME": home}[name] })
	must(nil, err)
	ctx, store := f.Context(), &client.Client{Paths: paths}
	f.Cleanup(func() { must(nil, store.Close()) })
	for _, name := range []string{"ana", "raj"} {
		must(api.Register.Call(ctx, store, api.Caller{Place: ana.Place}, api.RegisterRequest{Name: name, Detached: true}))
	}
	must(api.Send.Call(ctx, store, ana, api.SendRequest{To: []string{"raj"}, Thread: "t", Body: "hi", AckRequired: true, Attachments: []api.File{{Name: "a b"}}}))
	must(api.Acquire.Call(ctx, store, ana, api.AcquireRequest{Kind: api.PathClaim, Paths: []api.Path{{Checkout: ana.Place.Checkout, Path: "x", Kind: api.FilePath}}}))
	return store
}

func FuzzResourceURIs(f *testing.F) {
	for _, seed := range []string{
		"inbox/raj?project=/src/app&limit=5&include_bodies=true&since_ts=2030-01-31T12:00:00+01:00", "mailbox/ana?urgent_only=1", "outbox/100%",
		"views/ack-overdue/raj?ttl_minutes=0.5", "message/1?agent=raj", "attachment/1/a%20b?agent=raj", "thread/t?project=app&limit=1e7",
		"agents/src/app", "projects", "project/app", "file_reservations/%2Fsrc%2Fapp?active_only=no", "file_reservation/1", "identity//src/app",
		"inbox/raj?since_ts=9999-12-31T23:00:00-05:00",
	} {
		f.Add(seed)
	}
	place := api.Place{Project: "/src/app", Checkout: "/src/app"}
	store := storeWithMail(f, api.Caller{As: "ana", Place: place})
	f.Fuzz(func(t *testing.T, text string) {
		escaped := strings.ReplaceAll(url.QueryEscape(text), "+", "%20")
		if q := parseQuery("/" + escaped + "?a=" + escaped + "&b=1+1"); q.subject != text || q.values["a"] != text || q.values["b"] != "1+1" {
			t.Fatalf("%q, escaped, reads as %+v", text, q)
		}

		// A remote caller's paths are only text, so no directory of this machine is looked at.
		reader := Client{
			tool.Client{Service: onlyReads{store, t}, Caller: api.Caller{Via: api.ViaMCP, Remote: true, JSON: true}},
			Machine{Settings: configs.Defaults},
		}
		value, err := reader.read(t.Context(), Scheme+text)
		if err == nil {
			var encoded []byte
			if encoded, err = json.Marshal(value); string(encoded) == "null" {
				t.Fatalf("%q has neither a value nor an error", text)
			}
		}
		if err != nil && !slices.Contains([]api.Code{api.NotFound, api.InvalidArgument, api.LimitExceeded, api.AmbiguousName}, api.AsError(err).Code) {
			t.Fatalf("%q: %s: %v", text, api.AsError(err).Code, err)
		}
	})
}
