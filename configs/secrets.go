package configs

import (
	"os"
	"strings"

	"agentmail/daemon/plaintext"
)

// Secrets returns every secret of ours that this process can see: the bearer token and the
// secret settings' values. Even with an error, it returns those that could be read.
func (p Paths) Secrets() ([]string, error) {
	loaded, err := Load(p.Config)
	secrets := []string{strings.TrimSpace(os.Getenv(TokenVariable))}
	if made, err := plaintext.ReadFile(p.Token()); err == nil {
		secrets = append(secrets, strings.TrimSpace(string(made)))
	}
	return append(secrets, loaded.Secrets...), err
}
