package configs

import (
	"path/filepath"
	"strings"
)

// Locations returns the [LocationVariables] that are set, as NAME=value, for a
// process that starts in another directory or with an empty environment.
func Locations(getenv func(string) string) []string {
	var set []string
	for _, name := range LocationVariables {
		value := getenv(name)
		if value == "" {
			continue
		}
		// A relative XDG path is ignored wherever it is read.
		if abs, err := filepath.Abs(value); err == nil && !strings.HasPrefix(value, "~") && !strings.HasPrefix(name, "XDG_") {
			value = abs
		}
		set = append(set, name+"="+value)
	}
	return set
}

var asMailbox bool

// UseMailboxVariables lets each [Key.MailboxVariable] count in this process. It must come before any reading of the settings.
func UseMailboxVariables() { asMailbox = true }

// Inherited returns the mailbox's variables that are in force, as NAME=value under our own names, for a daemon that this process starts.
func Inherited(getenv func(string) string) (set []string) {
	for _, key := range Keys() {
		if own := key.Variables()[0]; asMailbox && getenv(own) == "" && getenv(key.MailboxVariable) != "" {
			set = append(set, own+"="+getenv(key.MailboxVariable))
		}
	}
	return set
}
