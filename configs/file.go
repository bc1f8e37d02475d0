package configs

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// settingsFile is a settings file, flattened: section headers do not count.
type settingsFile struct {
	// values holds strings. Its type is the one that viper takes.
	values map[string]any
	lines  map[string]int
}

// aliasTable is the one section whose keys are the user's own. Viper would
// lower-case them and split them at dots, so it becomes a single string here.
const aliasTable = "session_aliases"

// parseFile reads what [Tighten] accepts, with keys in any case.
func parseFile(data []byte) (settingsFile, error) {
	file := settingsFile{values: map[string]any{}, lines: map[string]int{}}
	text := string(Tighten(data).TOML)
	for i, line := range strings.Split(text, "\n") {
		if key, _, ok := assignment(line); ok {
			file.lines[normalKey(key[strings.LastIndex(key, ".")+1:])] = i + 1
		} else if normalKey(strings.Trim(line, "[] \t\r")) == aliasTable {
			file.lines[aliasTable] = i + 1
		}
	}

	var tree map[string]any
	if err := toml.Unmarshal([]byte(text), &tree); err != nil {
		line := 1
		if located, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, _ = located.Position()
		}
		return file, fmt.Errorf("line %d: %s", line, strings.TrimPrefix(err.Error(), "toml: "))
	}
	return file, file.flatten(tree)
}

// CheckFile says which line keeps a settings file from being read, whatever its values are.
func CheckFile(data []byte) error {
	_, err := parseFile(data)
	return err
}

func (f settingsFile) flatten(table map[string]any) error {
	for _, written := range slices.Sorted(maps.Keys(table)) {
		name, value := normalKey(written), table[written]
		section, isSection := value.(map[string]any)
		switch {
		case isSection && name != aliasTable:
			if err := f.flatten(section); err != nil {
				return err
			}
			continue
		case isSection:
			value = strings.Join(aliasPairs("", section), ", ")
		}
		// An empty list of projects could mean all or none, so it is left to be refused.
		if list, ok := value.([]any); ok && (len(list) > 0 || name != sharedProjectsKey) {
			items := make([]string, len(list))
			for i, item := range list {
				items[i] = fmt.Sprint(item)
			}
			value = strings.Join(items, ", ")
		}
		if _, twice := f.values[name]; twice {
			return fmt.Errorf("line %d: %s is set twice", f.lines[name], name)
		}
		f.values[name] = fmt.Sprint(value)
	}
	return nil
}

// aliasPairs puts back together the labels that TOML split at their dots.
func aliasPairs(prefix string, table map[string]any) (pairs []string) {
	for _, label := range slices.Sorted(maps.Keys(table)) {
		if rest, ok := table[label].(map[string]any); ok {
			pairs = append(pairs, aliasPairs(prefix+label+".", rest)...)
		} else {
			pairs = append(pairs, fmt.Sprintf("%s%s=%v", prefix, label, table[label]))
		}
	}
	return pairs
}

func normalKey(key string) string {
	return strings.ReplaceAll(strings.ToLower(strings.Trim(key, " \t\"'")), "-", "_")
}
