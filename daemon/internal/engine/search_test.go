package engine_test

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"agentmail/daemon/api"
)

func TestSearch(t *testing.T) {
	w := newWorld(t)
	ana := w.manual(app, "ana")
	const (
		frozen = "the schema is frozen, see bd-123"
		thawed = "frozen no more: the schema in src/a.go"
		cafe   = "Café opens (soon) at 123"
	)
	must(ana, api.Send, api.SendRequest{Subject: "release", Body: frozen})
	ana.send(thawed)
	ana.send(cafe)
	for query, want := range map[string][]string{
		`SCHEMA frozen`:            {thawed, frozen},
		`"schema is frozen"`:       {frozen},
		`"frozen schema"`:          nil,
		`schema AND see`:           {frozen},
		`see OR opens`:             {cafe, frozen},
		`schema NOT see`:           {thawed},
		`schema AND NOT see`:       {thawed},
		`(see OR opens) 123 bd`:    {frozen},
		`sche*`:                    {thawed, frozen},
		`sche`:                     nil,
		`bd-123`:                   {frozen},
		`src/a.go`:                 {thawed},
		`more:`:                    {thawed},
		`cafe`:                     {cafe},
		`release`:                  {frozen},
		`subject:release`:          {frozen},
		`body:release`:             nil,
		`"schema see`:              {frozen},
		`opens) ((soon`:            {cafe},
		`opens () OR`:              {cafe},
		`opens'; DROP TABLE x; --`: nil,
	} {
		if got := ana.search(query); !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", query, got, want)
		}
	}
	refused(ana, api.Search, api.SearchRequest{Query: `"" ( *`}, api.InvalidArgument)
	refused(ana, api.Search, api.SearchRequest{Query: strings.Repeat("x", 1025)}, api.LimitExceeded)
}

func TestSearchScope(t *testing.T) {
	w := newWorld(t)
	ana, raj := w.manual(app, "ana"), w.manual(lib, "raj")
	raj.send("note within lib")
	raj.send("note to app", "ana")
	ana.send("note from app", "raj")
	listed(t, "this project", ana.search("note"), "note from app", "note to app")
	equal(t, "all projects", len(must(ana, api.Search, api.SearchRequest{Query: "note", AllProjects: true}).Messages), 3)
	found := must(ana, api.Search, api.SearchRequest{Query: "note", Limit: 1})
	listed(t, "limited", bodies(found.Messages), "note from app")
	equal(t, "more", found.More, true)
}

func TestSearchLooksPastManyHiddenHits(t *testing.T) {
	w := newWorld(t, unlimited)
	ana, raj := w.manual(app, "ana"), w.manual(app, "raj")
	ana.send("note", "raj")
	raj.setInbound(api.Refuse)
	for i := range 70 {
		ana.spool("note "+strconv.Itoa(i), "raj")
	}
	listed(t, "hits", raj.search("note"), "note")
}

func TestNoQueryIsAnFTSError(t *testing.T) {
	w := newWorld(t)
	ana := w.manual(app, "ana")
	ana.send("a b c")
	survives := func(t tester, query string) {
		t.Helper()
		_, err := try(ana, api.Search, api.SearchRequest{Query: strings.ToValidUTF8(query[:min(len(query), api.MaxSubject)], "")})
		if err != nil && !api.Is(err, api.InvalidArgument) {
			t.Fatalf("%q: %v", query, err)
		}
	}
	// Random queries are seldom deep enough to fill the parser's stack.
	for _, unit := range []string{"(", "(a ", "a NOT ", "a OR b c NOT (", "a OR b c NOT subject:d (", "a "} {
		survives(t, strings.Repeat(unit, (api.MaxSubject-10)/len(unit))+"body:a*")
	}
	piece := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{
		"a", "b*", " ", " ", `"`, `""`, "(", ")", " AND ", " OR ", " NOT ", "NEAR(", "*", "^", "-", "+", ":", "{", "}", ",",
		"subject:", "body:", "\x00", "\u0301", "世",
	}))
	rapid.Check(t, func(t *rapid.T) {
		for _, pieces := range rapid.SliceOfN(rapid.SliceOf(piece), 20, 20).Draw(t, "queries") {
			survives(t, strings.Join(pieces, ""))
		}
	})
}

func TestSearchFindsNamesNumbersAndUnspacedText(t *testing.T) {
	w := newWorld(t, unlimited)
	ana, bob := w.manual(app, "ana"), w.manual(app, "bob")
	must(ana, api.Send, api.SendRequest{Body: "the log", Attachments: []api.File{{Name: "run-37.txt", Data: []byte("x")}}})
	bob.send("数据库迁移已经完成")
	bob.send("rate limit, as in #1")
	ana.send("limit the rate")
	for query, want := range map[string][]string{
		"run-37.txt": {"the log"}, "ana": {"limit the rate", "the log"}, "bob limit": {"rate limit, as in #1"}, "#1": {"rate limit, as in #1", "the log"},
		"迁移": {"数据库迁移已经完成"}, "移迁": nil, "“rate limit”": {"rate limit, as in #1"}, "#99": nil,
		"NOT rate": {"数据库迁移已经完成", "the log"}, "NOT rate the": {"the log"}, "log OR NOT ana": {"rate limit, as in #1", "数据库迁移已经完成", "the log"},
	} {
		listed(t, query, ana.search(query), want...)
	}
}
