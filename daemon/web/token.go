package web

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"

	"agentmail/configs"
	"agentmail/daemon/api"
	"agentmail/daemon/plaintext"
)

// Token returns the token in force. Its file is read each time, so that a
// rotation takes effect at once.
func (s *Server) Token() (api.Token, error) { return LoadToken(s.Paths, *s.settings.Load()) }

// LoadToken returns the user's own token or else ours, which it makes if there is none.
func LoadToken(paths configs.Paths, settings configs.Settings) (api.Token, error) {
	if settings.HTTPToken != "" {
		return api.Token{Token: settings.HTTPToken, Chosen: true}, nil
	}
	data, err := plaintext.ReadFile(paths.Token())
	if errors.Is(err, fs.ErrNotExist) {
		if err = createToken(paths.Token()); err == nil {
			data, err = plaintext.ReadFile(paths.Token())
		}
	}
	token := strings.TrimSpace(string(data))
	if err == nil && token == "" {
		err = errors.New(paths.Token() + " is empty")
	}
	if err != nil {
		return api.Token{}, fmt.Errorf("cannot read the token (%w); run 'agent-mail token --rotate'", err)
	}
	return api.Token{Token: token}, nil
}

// createToken links a finished file into place, so that of two processes one wins and both read that.
func createToken(path string) error {
	draft := path + "." + rand.Text()
	if err := os.WriteFile(draft, newToken(), 0o600); err != nil {
		return err
	}
	err := os.Link(draft, path)
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return os.Rename(draft, path) // the file system has no links
	}
	return os.Remove(draft)
}

// RotateToken replaces our token, which also signs every browser out.
func RotateToken(paths configs.Paths) error {
	if err := os.MkdirAll(filepath.Dir(paths.Token()), 0o700); err != nil {
		return err
	}
	return renameio.WriteFile(paths.Token(), newToken(), 0o600, renameio.IgnoreUmask())
}

func newToken() []byte { return []byte(strings.ToLower(rand.Text()+rand.Text()) + "\n") }
