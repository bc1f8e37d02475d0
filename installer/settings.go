package installer

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"

	"agentmail/configs"
	"agentmail/installer/splice"
	"agentmail/integrations/harness"
)

// WriteTemplate makes the settings file of a new user.
func WriteTemplate(path string) error { return replaceFile(path, []byte(configs.Template())) }

// IsTemplate reports whether the user has neither changed nor linked the settings file.
func IsTemplate(path string) bool {
	data, _ := os.ReadFile(path)
	return string(data) == configs.Template() && target(path) == path
}

// RemoveTemplate deletes the settings file of which [IsTemplate] holds.
func RemoveTemplate(path string) error {
	if err := os.Remove(path); err != nil {
		return err
	}
	// With AGENT_MAIL_HOME the directory is the user's choice, and may be their own.
	if folder := filepath.Dir(path); filepath.Base(folder) == "agent-mail" {
		_ = os.Remove(folder) // only if it is empty
	}
	return nil
}

// SetSetting changes one key in our settings file, and nothing else in it. A
// secret makes the file private.
func SetSetting(path string, key configs.Key, value string) error {
	if err := key.Check(value); err != nil {
		return fmt.Errorf("%s %w", key.Name, err)
	}
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		data, err = []byte(configs.Template()), nil
	}
	if err != nil {
		return err
	}
	strict := configs.Tighten(data)
	doc, err := splice.Parse(splice.TOML, strict.TOML)
	if err = cmp.Or(configs.CheckFile(data), err); err != nil {
		return fmt.Errorf("%s, %w; correct or remove that line first", path, err)
	}
	literal := configs.Literal(value)
	if strings.HasPrefix(literal, `"`) {
		literal = harness.JSON(value)
	}
	at := settingPath(doc.Get(nil), key)
	if at == nil {
		at = splice.Path{key.Name}
	}
	if doc.Get(at).IsObject() {
		err = setPairs(doc, at, value)
	} else {
		err = doc.Set(at, literal)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	if key.Secret && exists(path) {
		if err := makePrivate(path); err != nil {
			return fmt.Errorf("%w; make the file yours alone before it holds a secret", err)
		}
	}
	changed := strict.Loosen(doc.Bytes())
	if bytes.Equal(data, changed) {
		return nil
	}
	if err := replaceFile(path, changed); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

func makePrivate(path string) error {
	info, err := os.Stat(path)
	if err != nil || info.Mode().Perm()&0o077 == 0 {
		return err
	}
	return os.Chmod(path, info.Mode().Perm()&0o700)
}

// setPairs sets a value such as "a=b, c=d" where the user has written it as a table.
func setPairs(doc *splice.Document, table splice.Path, pairs string) (err error) {
	unwanted := doc.Get(table).Map()
	for pair := range strings.SplitSeq(pairs, ",") {
		if name, value, ok := strings.Cut(pair, "="); ok {
			name = strings.TrimSpace(name)
			delete(unwanted, name)
			err = errors.Join(err, doc.Set(below(table, name), harness.JSON(strings.TrimSpace(value))))
		}
	}
	for name := range unwanted {
		err = errors.Join(err, doc.Delete(below(table, name)))
	}
	return err
}

// settingPath finds a key as the user wrote it: in any case, under any section.
func settingPath(table gjson.Result, key configs.Key) (path splice.Path) {
	table.ForEach(func(name, value gjson.Result) bool {
		if found, err := configs.Find(name.Str); err == nil && found.Name == key.Name {
			path = splice.Path{name.Str}
		} else if value.IsObject() {
			if rest := settingPath(value, key); rest != nil {
				path = below(splice.Path{name.Str}, rest...)
			}
		}
		return path == nil
	})
	return path
}
