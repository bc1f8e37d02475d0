package configs

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
	"github.com/spf13/viper"
)

// Loaded is the outcome of reading the settings.
type Loaded struct {
	Settings Settings
	// Values lists every setting with where it came from.
	Values []Value
	// Warnings name the keys in the file that mean nothing to us, and a shared_projects that is in doubt.
	Warnings []string
	// Secrets are the values that must never be shown, overridden ones included.
	Secrets []string
}

// A Value is one setting as text, with a secret masked.
type Value struct {
	Key   string `json:"key"`
	Value string `json:"value"`
	// Source is "default", "file" or a variable's name.
	Source string `json:"source"`
}

// Load reads the settings file, which need not exist, and lets the environment
// override it. Even with an error the result is usable: whatever could not be
// read has its default, except that no project is shared by mistake.
func Load(path string) (Loaded, error) {
	loaded := Loaded{Settings: Defaults()}
	var problems []error

	data, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		problems = append(problems, fmt.Errorf("cannot read the settings: %w", err))
	}
	file, err := parseFile(data)
	if err != nil {
		problems = append(problems, fmt.Errorf("%s, %w; correct or remove that line", path, err))
	}

	unreadable := len(problems) > 0

	v := viper.New()
	if err := v.MergeConfigMap(file.values); err != nil {
		return loaded, err
	}
	for _, key := range Keys() {
		v.SetDefault(key.Name, key.Default)
		if err := v.BindEnv(append([]string{key.Name}, key.Variables()...)...); err != nil {
			return loaded, err
		}
		value := Value{Key: key.Name, Value: strings.TrimSpace(v.GetString(key.Name)), Source: "default"}
		where := fmt.Sprintf("%s, line %d", path, file.lines[key.Name])
		if i := slices.IndexFunc(key.Variables(), func(name string) bool { return os.Getenv(name) != "" }); i >= 0 {
			value.Source, where = key.Variables()[i], key.Variables()[i]
		} else if v.InConfig(key.Name) {
			value.Source = "file"
		}
		switch err := key.read(&loaded.Settings, value.Value); {
		case err != nil && key.Name == sharedProjectsKey:
			// Mail on this machine does not depend on it.
			loaded.Settings.shareNothing()
			loaded.Warnings = append(loaded.Warnings, fmt.Sprintf("%s: no project is shared, because %s %v", where, key.Name, err))
		case err != nil:
			problems = append(problems, fmt.Errorf("%s: %s %w", where, key.Name, err))
		}
		if key.Secret && value.Value != "" {
			inFile, _ := file.values[key.Name].(string)
			loaded.Secrets = append(loaded.Secrets, strings.TrimSpace(inFile))
			for _, variable := range append(key.Variables(), key.MailboxVariable) {
				loaded.Secrets = append(loaded.Secrets, strings.TrimSpace(os.Getenv(variable)))
			}
			value.Value = "(hidden)"
		}
		loaded.Values = append(loaded.Values, value)
	}

	loaded.Secrets = append(loaded.Secrets, loaded.Settings.serverCredentials()...)

	for _, name := range slices.Sorted(maps.Keys(file.values)) {
		if _, err := Find(name); err != nil {
			if levenshtein.ComputeDistance(name, sharedProjectsKey) <= 3 {
				loaded.Settings.shareNothing()
				err = fmt.Errorf("%w, and no project is shared until this is corrected", err)
			}
			loaded.Warnings = append(loaded.Warnings, fmt.Sprintf("%s, line %d: %v", path, file.lines[name], err))
		}
	}
	if unreadable {
		loaded.Settings.shareNothing()
	}
	return loaded, errors.Join(problems...)
}

// read takes a value from the file or a variable.
func (k Key) read(s *Settings, text string) error {
	if strings.ContainsRune(text, utf8.RuneError) {
		return errors.New("is not UTF-8; save it in that encoding")
	}
	err := k.parse(s, text)
	if err != nil && !k.Secret && k.Name != sharedProjectsKey { // its error quotes the part at fault
		return fmt.Errorf("%w, not %q", err, text)
	}
	return err
}

// Find returns the setting of that name, or an error that suggests the nearest.
func Find(name string) (Key, error) {
	name = normalKey(name)
	keys := Keys()
	if i := slices.IndexFunc(keys, func(key Key) bool { return key.Name == name }); i >= 0 {
		return keys[i], nil
	}
	nearest := slices.MinFunc(keys, func(a, b Key) int {
		return levenshtein.ComputeDistance(name, a.Name) - levenshtein.ComputeDistance(name, b.Name)
	})
	return Key{}, fmt.Errorf("unknown setting %q; the nearest is %s", name, nearest.Name)
}

// Template is the settings file of a new user: every key, commented out.
func Template() string {
	var b strings.Builder
	b.WriteString("# agent-mail settings. To change one, remove the # before it.\n" +
		"# Each has a variable that wins over this file: AGENT_MAIL_ and its name in capitals.\n" +
		"# Times are written 90, \"90s\" or \"1h30m\". Run `agent-mail graceful` after a change.\n")
	for _, key := range Keys() {
		fmt.Fprintf(&b, "\n# %s\n# %s = %s\n", key.Help, key.Name, Literal(key.Default))
	}
	return b.String()
}

// Literal writes a value as TOML, in the subset that is also JSON.
func Literal(value string) string {
	if n, err := strconv.Atoi(value); (err == nil && strconv.Itoa(n) == value) || value == "true" || value == "false" {
		return value
	}
	return strconv.Quote(value)
}

// Value returns one setting, with where it came from.
func (l Loaded) Value(key Key) Value {
	return l.Values[slices.IndexFunc(l.Values, func(v Value) bool { return v.Key == key.Name })]
}
