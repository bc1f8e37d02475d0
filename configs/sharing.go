package configs

import (
	"errors"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

const sharedProjectsKey = "shared_projects"

// shareNothing is in force while it is in doubt what shared_projects was meant to say.
func (s *Settings) shareNothing() { s.SharedProjects = []string{"!*"} }

func parseSharedProjects(s *Settings, text string) (err error) {
	if s.SharedProjects, err = sharingPatterns(text); err != nil {
		s.shareNothing()
	}
	return err
}

func sharingPatterns(text string) (patterns []string, err error) {
	for _, item := range strings.FieldsFunc(text, func(r rune) bool { return r == ',' || r == '\n' }) {
		pattern := strings.TrimSpace(item)
		if name, excludes := strings.CutPrefix(pattern, "!"); excludes {
			pattern = "!" + strings.TrimSpace(name)
		}
		if pattern == "" {
			continue
		}
		if err := checkPattern(pattern); err != nil {
			return nil, fmt.Errorf("has %q, which is ambiguous: %w", pattern, err)
		}
		patterns = append(patterns, pattern)
	}
	if len(patterns) == 0 && strings.TrimSpace(text) != "" {
		return nil, errors.New(`lists nothing; leave it empty to share every project, or write "!*" to share none`)
	}
	return patterns, nil
}

func checkPattern(pattern string) error {
	name, excludes := strings.CutPrefix(pattern, "!")
	odd := strings.IndexFunc(name, func(r rune) bool {
		return !unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark) && !strings.ContainsRune("._-+%/~@:*?[]", r)
	})
	_, malformed := path.Match(name, "")
	switch {
	case strings.ContainsFunc(name, unicode.IsSpace):
		return errors.New("put commas between projects, and write ? for a space within a name")
	case strings.Contains(name, "!") || strings.HasPrefix(name, "-"):
		return errors.New("to exclude a project, put one ! before its name")
	case odd >= 0:
		return fmt.Errorf("put commas between projects, and write ? for a %q within a name", []rune(name[odd:])[0])
	case name == "[]" || strings.Trim(asRepository(name), "./~") == "":
		return errors.New(`it names no project; give a name or a full path, or "!*" to share none`)
	case malformed != nil:
		return errors.New("its brackets do not make a pattern; write ? for one within a name")
	case !excludes && isPath(name) && strings.ContainsAny(path.Base(name), "*?["):
		return errors.New("projects are included by repository and not by folder, as in github.com/acme/*")
	}
	return nil
}

// Shares reports whether shared_projects lets a repository, such as github.com/acme/app,
// cross the link. To include it, a pattern must match its start or its end, in whole steps.
func (s Settings) Shares(repository string) bool {
	steps := stepsOf(repository)
	included, narrowed := false, false
	for _, written := range s.SharedProjects {
		if !strings.HasPrefix(written, "!") {
			pattern := stepsOf(asRepository(written))
			narrowed = true
			included = included || startsWith(steps, pattern) || startsWith(steps[max(0, len(steps)-len(pattern)):], pattern)
		}
	}
	return repository != "" && (included || !narrowed) && !s.Excludes(repository)
}

// Exclusions lists what follows each ! in shared_projects.
func (s Settings) Exclusions() (names []string) {
	for _, written := range s.SharedProjects {
		if name, excludes := strings.CutPrefix(written, "!"); excludes {
			names = append(names, name)
		}
	}
	return names
}

// Excludes reports whether an exclusion fits one name of a project: a repository, a path or a
// label. Any run of its steps will do, since a near miss must not share a project.
func (s Settings) Excludes(name string) bool {
	steps := stepsOf(name)
	for _, written := range s.Exclusions() {
		// As in .gitignore, secret/** means secret.
		written = strings.TrimSuffix(strings.TrimSuffix(written, "/**"), "/*")
		if written == "" || written == "~" {
			return true
		}
		asWritten, reduced := stepsOf(strings.TrimPrefix(written, "**/")), stepsOf(asRepository(written))
		for from := range steps {
			if startsWith(steps[from:], asWritten) || startsWith(steps[from:], reduced) {
				return true
			}
		}
		// The address of a page within the repository, pasted from a browser.
		if strings.Contains(written, "://") && len(steps) > 1 && len(reduced) > len(steps) && slices.Equal(reduced[:len(steps)], steps) {
			return true
		}
	}
	return false
}

// stepsOf splits a name or a pattern, and drops the differences that do not count.
func stepsOf(name string) []string {
	steps := strings.FieldsFunc(norm.NFC.String(strings.ToLower(name)), func(r rune) bool { return r == '/' })
	for i, step := range steps {
		steps[i] = strings.TrimSuffix(step, ".git")
	}
	return steps
}

func startsWith(steps, pattern []string) bool {
	return len(pattern) <= len(steps) && slices.EqualFunc(steps[:len(pattern)], pattern, func(step, wanted string) bool {
		matches, _ := path.Match(wanted, step)
		return matches || step == wanted
	})
}

func isPath(pattern string) bool {
	return slices.ContainsFunc([]string{"/", "~", "./", "../"}, func(start string) bool { return strings.HasPrefix(pattern, start) })
}

// asRepository lets a pattern be a pasted remote, or a clone's path.
func asRepository(pattern string) string {
	pattern = strings.ToLower(pattern)
	if u, err := url.Parse(pattern); err == nil && u.Host != "" {
		pattern = u.Hostname() + u.Path
	} else if isPath(pattern) {
		pattern = path.Base(pattern)
	}
	pattern = strings.Replace(pattern[strings.LastIndex(pattern, "@")+1:], ":", "/", 1)
	if strings.Contains(pattern, "/") {
		pattern = strings.TrimPrefix(strings.TrimPrefix(pattern, "www."), "ssh.")
	}
	return pattern
}
