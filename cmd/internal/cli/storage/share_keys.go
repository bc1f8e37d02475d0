package storage

import (
	"crypto/ed25519"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"agentmail/cmd/internal/cli/cmdutil"
	"agentmail/daemon/web/share"
)

// signingKey reads a key, or makes it.
func signingKey(env *cmdutil.Env, file, output string) (ed25519.PrivateKey, error) {
	file, errFile := filepath.Abs(file)
	output, errOutput := filepath.Abs(output)
	if err := errors.Join(errFile, errOutput); err != nil {
		return nil, err
	}
	if strings.HasPrefix(file+"/", output+"/") {
		return nil, errors.New("the signing key would be inside the bundle, and be shared with it; keep it elsewhere")
	}
	key, err := share.ReadKey(file)
	if errors.Is(err, fs.ErrNotExist) {
		if key, err = share.CreateKey(file); err == nil {
			env.Note("made the signing key %s; keep it private and out of git, and give readers %s.pub", file, file)
		}
	}
	if err == nil {
		rememberKey(env, file, share.PublicKey(key))
	}
	return key, err
}

// sameSigningKey finds the key that signed a bundle.
func sameSigningKey(env *cmdutil.Env, file string, public ed25519.PublicKey) (ed25519.PrivateKey, error) {
	if note, err := keyNote(public); file == "" && err == nil {
		remembered, _ := os.ReadFile(note) // without it the user is asked
		file = string(remembered)
	}
	key, err := share.ReadKey(file)
	if err != nil || !public.Equal(share.PublicKey(key)) {
		return nil, fmt.Errorf("not updated: the bundle is signed by %s, and that key was not found; name its file with --signing-key, "+
			"or change or drop the signature with 'agent-mail share export'", share.FormatKey(public))
	}
	rememberKey(env, file, public)
	return key, nil
}

// keyNote is the file that says where a signing key is, which a bundle must not tell its readers.
func keyNote(public ed25519.PublicKey) (string, error) {
	paths, err := cmdutil.Locate()
	return filepath.Join(paths.State, "signing-keys", fmt.Sprintf("%x", []byte(public))), err
}

func rememberKey(env *cmdutil.Env, file string, public ed25519.PublicKey) {
	file, errFile := filepath.Abs(file)
	note, err := keyNote(public)
	if err = errors.Join(err, errFile); err == nil {
		err = errors.Join(os.MkdirAll(filepath.Dir(note), 0o700), os.WriteFile(note, []byte(file), 0o600))
	}
	if err != nil {
		env.Note("warning: cannot note where the key is (%v); 'share update' will need --signing-key", err)
	}
}
