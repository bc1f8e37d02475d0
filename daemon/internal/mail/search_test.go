package mail

import (
	"database/sql"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"agentmail/daemon/api"
	"agentmail/daemon/internal/store"
)

// Every query must be valid FTS5, and one with no operator must find its own text.
func FuzzSearchQueries(f *testing.F) {
	for _, seed := range []string{
		`bd-123 src/a.go`, `"schema is" fro*`, `(a OR b) AND NOT subject:"c d"*`, `a) ((b () OR`, "NEAR(a b) ^c {d}: \x00 Café 世",
		strings.Repeat("a OR b c NOT (", 12), `subject:-- build`,
	} {
		f.Add(seed)
	}
	db, err := sql.Open("sqlite", ":memory:")
	if err != nil {
		f.Fatal(err)
	}
	defer db.Close()
	db.SetMaxOpenConns(1) // each connection would have a database of its own
	if _, err := db.Exec(`CREATE VIRTUAL TABLE texts USING fts5 (subject, body, tokenize = 'unicode61 remove_diacritics 2')`); err != nil {
		f.Fatal(err)
	}
	word, operator := regexp.MustCompile(`[a-z0-9]`), regexp.MustCompile(`OR|NOT`)
	f.Fuzz(func(t *testing.T, query string) {
		if len(query) > api.MaxSubject || !utf8.ValidString(query) {
			return // neither gets this far
		}
		expression := matchExpression(query)
		if expression == "" {
			if word.MatchString(query) {
				t.Fatalf("%q is taken for no words", query)
			}
			return
		}
		tx, err := db.Begin()
		if err != nil {
			t.Fatal(err)
		}
		defer func() { _ = tx.Rollback() }()
		var found bool
		if _, err = tx.Exec("INSERT INTO texts VALUES (?1, ?1)", store.Spaced(query)); err == nil {
			err = tx.QueryRow("SELECT count(*) FROM texts WHERE texts MATCH ?", expression).Scan(&found)
		}
		if err != nil || (!found && !operator.MatchString(query)) {
			t.Fatalf("%q becomes %q: found = %t, %v", query, expression, found, err)
		}
	})
}
