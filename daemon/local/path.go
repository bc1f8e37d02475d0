package local

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// IsGlob reports whether a path is a pattern. Brackets alone do not make one,
// since web frameworks name files with them.
func IsGlob(path string) bool {
	return strings.ContainsAny(path, "*?") || (strings.Contains(path, "{") && regexp.MustCompile(`\{.*,.*\}`).MatchString(path))
}

// ExpandHome replaces a leading ~, if there is a home.
func ExpandHome(path string) string {
	if home, err := os.UserHomeDir(); err == nil && (path == "~" || strings.HasPrefix(path, "~/")) {
		return home + path[1:]
	}
	return path
}

// Resolve returns the full path of a file that need not exist, with every link
// on the way followed, and the place where it lies. A relative path starts at dir.
func Resolve(dir, path string) (string, Place, error) {
	path = ExpandHome(path)
	if !filepath.IsAbs(path) {
		dir, err := filepath.Abs(dir)
		if err != nil {
			return "", Place{}, err
		}
		path = dir + "/" + path // not Join, which would apply ".." before the links
	}
	full, folder := follow(path, 0)
	place, err := Locate(folder)
	return full, place, err
}

// follow resolves as much of a full path as exists, and also returns the
// deepest directory of it that does.
func follow(path string, links int) (full, folder string) {
	const mostLinks = 40
	if resolved, err := realPath(path); err == nil {
		if info, err := os.Stat(resolved); err == nil && info.IsDir() {
			return resolved, resolved
		}
		return resolved, filepath.Dir(resolved)
	}
	parent, name := filepath.Split(strings.TrimRight(path, "/"))
	if parent == "" {
		return "/", "/"
	}
	parent, folder = follow(parent, links)
	full = filepath.Join(parent, name)
	// Writing through a dangling link makes the file that it points to.
	if link, err := os.Readlink(full); err == nil && links < mostLinks {
		return follow(against(parent, link), links+1)
	}
	if name == ".." && links < mostLinks {
		return follow(full, links+1)
	}
	return full, folder
}

// A Path is a file, directory or glob in one checkout.
type Path struct {
	Checkout, Path string
	Directory      bool
	Glob           bool
}

// Within resolves a path or glob that someone typed in dir, and fails unless it
// lies in one of the checkouts of base's project.
func Within(base Place, dir, typed string) (Path, error) {
	if strings.TrimSpace(typed) == "" {
		return Path{}, fmt.Errorf("a path is empty; use . for the whole checkout")
	}
	// Only the steps before the first wildcard can be looked up.
	fixed, wild := typed, ""
	if _, err := os.Lstat(against(dir, typed)); err != nil && IsGlob(typed) {
		cut := strings.LastIndexByte(typed[:strings.IndexAny(typed, "*?{")], '/') + 1
		fixed, wild = typed[:cut], typed[cut:]
	}
	full, place, err := Resolve(dir, fixed)
	if err != nil {
		return Path{}, err
	}
	if place.Project != base.Project && (place.GitDir == "" || place.GitDir != base.GitDir) {
		place = base // a plain directory's subfolder, or a repository nested in the project
	}
	relative, err := filepath.Rel(place.Checkout, full)
	if err != nil || !filepath.IsLocal(relative) || strings.Contains("/"+wild+"/", "/../") {
		return Path{}, fmt.Errorf("%s is outside the project %s; give a path inside it, or name the other project", typed, base.Project)
	}

	p := Path{Checkout: place.Checkout, Path: filepath.Join(relative, wild), Glob: wild != "", Directory: strings.HasSuffix(typed, "/")}
	if p.Glob && p.Directory {
		p.Path, p.Directory = p.Path+"/**", false
	}
	if info, err := os.Stat(full); err == nil && !p.Glob {
		p.Directory = info.IsDir()
	}
	return p, nil
}

// WithinUnseen is [Within] for a checkout whose files cannot be looked at. A
// name with no extension may be a directory, and so is taken for one.
func WithinUnseen(checkout, typed string) (Path, error) {
	relative, err := filepath.Rel(checkout, against(checkout, typed))
	if err != nil || !filepath.IsLocal(relative) || strings.TrimSpace(typed) == "" {
		return Path{}, fmt.Errorf("%q is not in the project %s; give a path relative to it", typed, checkout)
	}
	p := Path{Checkout: checkout, Path: relative, Glob: IsGlob(relative)}
	switch slash := strings.HasSuffix(typed, "/"); {
	case p.Glob && slash:
		p.Path += "/**"
	case !p.Glob:
		p.Directory = slash || !strings.Contains(strings.TrimLeft(filepath.Base(relative), "."), ".")
	}
	return p, nil
}
