package local

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"time"

	"golang.org/x/text/unicode/norm"

	"agentmail/daemon/plaintext"
)

// Every volume of a Mac overlooks Unicode form, and git there reports names composed.
const onMac = runtime.GOOS == "darwin"

// realPath follows the links in a full path, and spells it as it is on disk.
func realPath(path string) (string, error) {
	path, err := filepath.EvalSymlinks(path)
	if err != nil {
		return "", err
	}
	spelt := "/"
	for name := range strings.SplitSeq(path[1:], "/") {
		spelt = Spelt(spelt, name)
	}
	return spelt, nil
}

// Spelt returns the path of something in a folder, under the name that the folder lists if it exists.
func Spelt(folder, name string) string {
	if answersToAnother(folder, name) {
		name = listedAs(folder, name)
	}
	if onMac {
		name = norm.NFC.String(name)
	}
	return filepath.Join(folder, name)
}

// answersToAnother reports whether a name and another spelling of it both lead somewhere, which spares most volumes a listing.
func answersToAnother(folder, name string) bool {
	for _, other := range []string{strings.ToUpper(name), strings.ToLower(name), norm.NFD.String(name), norm.NFC.String(name)} {
		if other != name {
			_, err := os.Lstat(filepath.Join(folder, other))
			if err == nil {
				_, err = os.Lstat(filepath.Join(folder, name))
			}
			return err == nil
		}
	}
	return false
}

// Namesake returns the existing path that a relative one misses only by case or form, or else that one itself.
func Namesake(checkout, relative string) string {
	at := checkout
	steps := strings.Split(relative, "/")
	for i, name := range steps {
		if _, err := os.Lstat(filepath.Join(at, name)); err != nil {
			// A file such as BUILD is no namesake of a folder such as build.
			if alike := listedAs(at, name); i == len(steps)-1 || exists(filepath.Join(at, alike)+"/.") {
				name = alike
			}
		}
		at = filepath.Join(at, name)
	}
	found, _ := filepath.Rel(checkout, at) // it lies below
	return found
}

// FoldingOf finds out what the volume of a folder overlooks, from a name in it or else from its own.
func FoldingOf(folder string) plaintext.Folding {
	probe := filepath.Join(folder, ".git")
	if !exists(probe) {
		probe = folder
		for _, names := range listingOf(folder) {
			if strings.ToUpper(names[0]) != strings.ToLower(names[0]) {
				probe = filepath.Join(folder, names[0])
				break
			}
		}
	}
	parent, name := filepath.Split(probe)
	upper, _ := os.Lstat(parent + strings.ToUpper(name))
	lower, _ := os.Lstat(parent + strings.ToLower(name))
	switch {
	case strings.ToUpper(name) != strings.ToLower(name) && os.SameFile(upper, lower):
		return plaintext.CaseAndForm
	case onMac:
		return plaintext.Form
	}
	return plaintext.Exact
}

// listedAs returns the one entry of a folder that differs from a name only by case or form, or else the name.
func listedAs(folder, name string) string {
	if alike := listingOf(folder)[plaintext.CaseAndForm.Key(name)]; len(alike) == 1 {
		return alike[0]
	}
	return name
}

// A listing has a folder's names by their folded key.
type listing struct {
	modified time.Time
	names    map[string][]string
}

// listings keeps a patch of thousands of files from reading their folder for each.
var listings struct {
	sync.Mutex
	of map[string]listing
}

func listingOf(folder string) map[string][]string {
	const mostKept = 64
	info, err := os.Stat(folder)
	if err != nil {
		return nil
	}
	listings.Lock()
	defer listings.Unlock()
	if kept, ok := listings.of[folder]; ok && kept.modified.Equal(info.ModTime()) {
		return kept.names
	}
	if listings.of == nil || len(listings.of) >= mostKept {
		listings.of = map[string]listing{}
	}
	names := map[string][]string{}
	entries, _ := os.ReadDir(folder) // names in one that cannot be read stay as they were written
	for _, entry := range entries {
		key := plaintext.CaseAndForm.Key(entry.Name())
		names[key] = append(names[key], entry.Name())
	}
	listings.of[folder] = listing{info.ModTime(), names}
	return names
}
