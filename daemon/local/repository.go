package local

import (
	"cmp"
	"iter"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// Repository returns what a project is known by on every machine: the name in
// its marker file, or else its remote. It is empty if there is neither. Known
// is false if the project's directory cannot be seen, as when its disk is away.
func Repository(project string) (name string, known bool) {
	if !filepath.IsAbs(project) {
		return strings.ToLower(project), true
	}
	if !exists(project) {
		return "", false
	}
	// An empty marker makes a project of a directory inside a repository.
	marked := exists(filepath.Join(project, MarkerFile))
	for at := project; ; at = filepath.Dir(at) {
		if config, ok := gitConfig(at); ok {
			remote := NormalRemote(cmp.Or(remotesIn(config)...))
			if remote == "" {
				return "", true
			}
			return remote + strings.ToLower(strings.TrimPrefix(project, at)), true
		}
		if !marked || at == filepath.Dir(at) {
			return "", true
		}
	}
}

// Names returns what people may call the project in dir: that path, its
// repository's other working trees, and each of its remotes.
func Names(dir string) []string {
	names := []string{dir}
	for at := dir; filepath.IsAbs(at); at = filepath.Dir(at) {
		if config, ok := gitConfig(at); ok {
			below := strings.TrimPrefix(dir, at)
			for _, remote := range remotesIn(config) {
				names = append(names, cmp.Or(NormalRemote(remote), remote)+below)
			}
			trees := filepath.Join(filepath.Dir(config), "worktrees")
			entries, _ := os.ReadDir(trees) // most repositories have none
			for _, entry := range entries {
				record := filepath.Join(trees, entry.Name())
				names = append(names, filepath.Dir(against(record, firstLine(filepath.Join(record, "gitdir"))))+below)
			}
			break
		}
		if at == filepath.Dir(at) || !exists(filepath.Join(dir, MarkerFile)) {
			break
		}
	}
	return names
}

// gitConfig finds the config file of the repository whose root is dir.
func gitConfig(dir string) (string, bool) {
	folders := []string{filepath.Join(dir, ".git"), filepath.Join(dir, ".bare"), dir}
	if gitDir, ok := strings.CutPrefix(firstLine(folders[0]), "gitdir:"); ok {
		folders[0] = against(dir, strings.TrimSpace(gitDir))
	}
	for _, folder := range folders {
		if exists(filepath.Join(folder, "HEAD")) && exists(filepath.Join(folder, "config")) {
			return filepath.Join(folder, "config"), true
		}
	}
	return "", false
}

// remotesIn returns the URLs of origin, and then of the other remotes.
func remotesIn(config string) []string {
	var origin, others []string
	for entry := range configEntries(config) {
		switch {
		case entry.section != "remote" || entry.key != "url":
		case entry.subsection == "origin":
			origin = append(origin, entry.value)
		default:
			others = append(others, entry.value)
		}
	}
	return append(origin, others...)
}

// A configEntry is a line of git's config. Its section and key are in lower case.
type configEntry struct{ section, subsection, key, value string }

func configEntries(config string) iter.Seq[configEntry] {
	return func(yield func(configEntry) bool) {
		var section string
		for _, line := range linesWithin(config, 1<<20) {
			if header, ok := strings.CutPrefix(line, "["); ok {
				section, line, _ = strings.Cut(header, "]")
			}
			kind, name, _ := strings.Cut(strings.Join(strings.Fields(section), "."), ".")
			key, value, _ := strings.Cut(line, "=")
			if !yield(configEntry{strings.ToLower(kind), strings.Trim(name, `"`), strings.ToLower(strings.TrimSpace(key)), configValue(value)}) {
				return
			}
		}
	}
}

// configValue drops the quotes, the escapes and any trailing comment.
func configValue(text string) string {
	var value strings.Builder
	quoted, escaped := false, false
	for _, r := range text {
		switch {
		case escaped || r == '\\':
			if escaped {
				value.WriteRune(r)
			}
			escaped = !escaped
		case r == '"':
			quoted = !quoted
		case !quoted && (r == '#' || r == ';'):
			return strings.TrimSpace(value.String())
		default:
			value.WriteRune(r)
		}
	}
	return strings.TrimSpace(value.String())
}

// NormalRemote reduces the ssh and https forms of a remote to host/path, with no
// credentials or port. A path on this machine means nothing elsewhere, and gives "".
func NormalRemote(remote string) string {
	var host, where string
	if scheme, rest, ok := strings.Cut(remote, "://"); ok {
		if strings.EqualFold(scheme, "file") {
			return ""
		}
		// Not url.Parse, which refuses a password that git takes. That may even hold a slash.
		if at := strings.LastIndex(rest, "@"); at >= 0 && strings.ContainsAny(rest[:at], ":") || at >= 0 && !strings.Contains(rest[:at], "/") {
			rest = rest[at+1:]
		}
		host, where, _ = strings.Cut(rest, "/")
		host = (&url.URL{Host: host}).Hostname()
		where, _, _ = strings.Cut(where, "?")
		if plain, err := url.PathUnescape(where); err == nil {
			where = plain
		}
	} else if host, where, ok = strings.Cut(remote, ":"); !ok || strings.Contains(host, "/") {
		return ""
	}
	host = strings.ToLower(host[strings.LastIndex(host, "@")+1:])
	host = strings.TrimPrefix(strings.TrimPrefix(host, "www."), "ssh.")
	where = strings.TrimSuffix(strings.ToLower(path.Clean("/"+where)), ".git")
	where = strings.Trim(where, "/")
	if host == "" || where == "" {
		return ""
	}
	return host + "/" + where
}
