package local

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"unicode"

	"agentmail/daemon/plaintext"
)

// MarkerFile overrides the choice of project for the directory that holds it and
// everything below. Empty, it makes that directory a project; otherwise its first
// line is the project's path or name.
const MarkerFile = ".agent-mail-project"

// markedPlace reads the marker in dir, which is called root in the repository's main working tree.
func markedPlace(dir, root, checkout string) Place {
	place := Place{Project: root, Checkout: checkout}
	name, err := nameIn(firstLine(filepath.Join(dir, MarkerFile)))
	if err != nil {
		place.Fault = fmt.Sprintf("%s %v", filepath.Join(dir, MarkerFile), err)
	}
	if name == "" {
		return place
	}
	if strings.HasPrefix(name, "~") || strings.HasPrefix(name, ".") || filepath.IsAbs(name) {
		if !strings.HasPrefix(name, "~") {
			name = against(dir, name)
		}
		if path, err := Canonical(name); err == nil {
			name = path
		}
	}
	place.Project, place.Marked = name, root
	return place
}

// nameIn reads a marker's line. The echo of Windows leaves the quotes in.
func nameIn(line string) (string, error) {
	const quotes = `"'“”‘’`
	opened := strings.TrimLeft(line, quotes)
	switch {
	case plaintext.Check([]byte(line)) != nil:
		return "", errors.New("is not UTF-8; save it in that encoding")
	case strings.ContainsFunc(line, unicode.IsControl):
		return "", errors.New("has a control character in the name, or is UTF-16 with no byte-order mark; save the name alone, as UTF-8")
	case opened == line:
		return line, nil
	case strings.TrimRight(opened, quotes) == opened && opened != "":
		return "", errors.New("starts with a quote and does not end with one; write the name alone")
	}
	return strings.TrimSpace(strings.TrimRight(opened, quotes)), nil
}
