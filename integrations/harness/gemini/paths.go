package gemini

import (
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"agentmail/integrations/harness"
)

// This file finds the file that Gemini's edit tools will change, which need not be the one that the model named.

func writtenFile(dir, written string, _ gjson.Result) []string {
	return []string{unescaped(harness.Tidy(dir, unmentioned(dir, written)))}
}

// replacedFile looks below dir for a relative path that does not exist, unless the call is to create it.
func replacedFile(dir, written string, arguments gjson.Result) []string {
	path := unmentioned(dir, written)
	direct := unescaped(harness.Tidy(dir, path))
	if filepath.IsAbs(written) || arguments.Get("old_string").Str == "" {
		return []string{direct}
	}
	found := []string{direct}
	if !exists(direct) {
		found = filesEndingIn(dir, path)
	}
	if len(found) == 0 {
		return []string{direct}
	}
	for i, file := range found {
		found[i] = unescaped(file)
	}
	return found
}

// unmentioned drops the @ with which a prompt mentions a file, unless a name really starts with one.
func unmentioned(dir, written string) string {
	const separators = `/\`
	path := strings.ReplaceAll(written, "\x00", "")
	rest, mentioned := strings.CutPrefix(path, "@")
	bare := strings.TrimLeft(rest, separators)
	if !mentioned || bare == "" || exists(filepath.Join(dir, path)) {
		return path
	}
	if end := strings.IndexAny(rest, separators); end > 0 && exists(filepath.Join(dir, "@"+rest[:end])) {
		return path
	}
	return bare
}

// unescaped decodes a path as if it were part of a URL, if all of it can be.
func unescaped(path string) string {
	if decoded, err := url.PathUnescape(path); err == nil && utf8.ValidString(decoded) {
		return filepath.Clean(decoded)
	}
	return path
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// filesEndingIn searches as Gemini does: the nearest folders first, and none that is ignored.
// Its settings can change what it ignores, so with nothing found this goes on further than it would.
func filesEndingIn(dir, path string) (found []string) {
	const geminisFolders, mostFolders = 50, 500
	name, ending := filepath.Base(path), strings.ReplaceAll(path, `\`, "/")
	searched := 0
	done := func() bool { return searched >= mostFolders || (searched >= geminisFolders && len(found) > 0) }
	for level := []string{"."}; len(level) > 0 && !done(); {
		var below []string
		for _, folder := range unignored(dir, level) {
			if done() {
				break
			}
			searched++
			entries, _ := os.ReadDir(filepath.Join(dir, folder)) // Gemini passes over what it cannot read
			for _, entry := range entries {
				relative := folder + "/" + entry.Name()
				if entry.IsDir() && entry.Name() != ".git" {
					below = append(below, relative)
				} else if entry.Name() == name && entry.Type().IsRegular() && strings.HasSuffix(filepath.Join(dir, relative), ending) {
					found = append(found, relative)
				}
			}
		}
		level = below
	}
	found = unignored(dir, found)
	for i, relative := range found {
		found[i] = filepath.Join(dir, relative)
	}
	return found
}

// unignored drops the paths that .gitignore or .geminiignore covers. Outside a repository it drops none.
func unignored(dir string, paths []string) []string {
	cmd := exec.Command("git", "-c", "core.fsmonitor=false", "-c", "core.excludesFile="+filepath.Join(dir, ".geminiignore"),
		"check-ignore", "--no-index", "--stdin", "-z")
	cmd.Dir, cmd.Stdin = dir, strings.NewReader(strings.Join(paths, "\x00"))
	out, _ := cmd.Output() // it also fails when nothing is ignored
	ignored := map[string]bool{}
	for path := range strings.SplitSeq(string(out), "\x00") {
		ignored[path] = true
	}
	// The search always starts, even if a pattern such as * covers its own folder.
	return slices.DeleteFunc(paths, func(path string) bool { return ignored[path] && path != "." })
}
