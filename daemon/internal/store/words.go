package store

import (
	"database/sql/driver"
	"strings"
	"sync"
	"unicode"

	"agentmail/daemon/plaintext"

	"modernc.org/sqlite"
)

// EveryMessage is a word that the search index gives to all mail, since a query cannot start with NOT.
const EveryMessage = "\ue000"

// IndexNewMail adds the messages that the search index lacks at its end.
const IndexNewMail = `INSERT INTO messages_text (rowid, subject, body, names)
	SELECT id, spaced(subject), spaced(body), spaced(concat_ws(' ', '` + EveryMessage + `',
		iif(sender_id IS NULL, substr(sender_key, 2), (SELECT name FROM agents WHERE id = sender_id AND name != 'agent-mail')),
		(SELECT group_concat(name, ' ') FROM attachments WHERE message_id = messages.id)))
	FROM messages WHERE id > (SELECT coalesce(max(id), 0) FROM messages_text_docsize)`

// Spaced makes a word of each character in the scripts that have no spaces, so that a phrase finds any run of them.
func Spaced(text string) string {
	unspaced := func(r rune) bool {
		return r >= 0xE00 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai, unicode.Lao, unicode.Khmer)
	}
	if !strings.ContainsFunc(text, unspaced) {
		return text
	}
	var b strings.Builder
	for _, r := range text {
		if unspaced(r) {
			b.WriteString(" " + string(r) + " ")
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

// registerFunctions adds those of ours that queries and migrations call.
var registerFunctions = sync.OnceFunc(func() {
	for name, convert := range map[string]func(string) string{"spaced": Spaced, "folded": plaintext.CaseAndForm.Key} {
		sqlite.MustRegisterDeterministicScalarFunction(name, 1, func(_ *sqlite.FunctionContext, args []driver.Value) (driver.Value, error) {
			text, _ := args[0].(string)
			return convert(text), nil
		})
	}
})
