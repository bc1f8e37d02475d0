// Package resolve turns the projects and paths that someone typed into the ones
// that they meant. It may import daemon/api and daemon/local.
package resolve

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"agentmail/daemon/api"
	"agentmail/daemon/local"
	"agentmail/daemon/plaintext"
)

// A Site is where the paths of one request are resolved.
type Site struct {
	Place api.Place
	// Dir is where relative paths start.
	Dir string
	// Opaque is true if the files are not on this machine, so that paths are only text.
	Opaque bool
	// began is the checkout in which a session started, if this is a session's site.
	began string
}

// Here resolves dir or, if that is empty or gone, the working directory.
func Here(dir string) api.Place {
	place, err := local.Describe(dir)
	if err != nil {
		place, _ = local.Describe(".") // with neither, the engine asks for a project
	}
	return api.Place(place)
}

// ProjectRef turns what someone typed for a project into a reference.
func ProjectRef(name string) api.ProjectRef {
	if name == "" {
		return api.ProjectRef{}
	}
	if place, err := local.Describe(name); err == nil {
		return api.ProjectRef{Place: api.Place(place)}
	}
	return api.ProjectRef{Name: local.ExpandHome(name)}
}

// SessionSite is the site of a session whose server was started at start. The
// session has since moved to dir, unless that is empty.
func SessionSite(start api.Place, dir string) Site {
	if filepath.IsAbs(dir) {
		if place, err := local.Describe(dir); err == nil {
			return Site{Place: api.Place(place), Dir: dir, began: start.Checkout}
		}
	}
	return Site{Place: start, Dir: ".", began: start.Checkout}
}

// Meaning returns the site that a session here means by one that it names. In a worktree it
// goes on naming its project by the main checkout, or by the one in which it began.
func (s Site) Meaning(named Site) Site {
	at := named.Place
	if s.began == "" || at.Project != s.Place.Project || (at.Checkout != at.Project && at.Checkout != s.began) {
		return named
	}
	if below, err := filepath.Rel(at.Checkout, named.Dir); err == nil {
		named.Place, named.Dir = s.Place, filepath.Join(s.Place.Checkout, below)
	}
	return named
}

// SiteOf returns the site for a project that someone named, or with none for
// the working directory. Relative paths start at the working directory if that
// is in the project, and otherwise at the project's root.
func SiteOf(ctx context.Context, s api.Service, project api.ProjectRef) (Site, error) {
	here := Site{Place: Here("."), Dir: "."}
	place := project.Place
	if project.Name != "" {
		found, err := api.FindProject.Call(ctx, s, api.Caller{}, project)
		if err != nil {
			return Site{}, err
		}
		place = api.Place{Project: found.Key, Checkout: found.Key}
	}
	switch {
	case place.Project == "" || place == here.Place || (project.Name != "" && place.Project == here.Place.Project):
		return here, nil
	case !filepath.IsAbs(place.Checkout):
		return Site{}, api.Errorf(api.InvalidArgument, "the project %s has no one directory; give the path of its checkout", place.Project)
	}
	return Site{Place: place, Dir: place.Checkout}, nil
}

// Ref names the site's project in a request.
func (s Site) Ref() api.ProjectRef { return api.ProjectRef{Place: s.Place} }

// Paths resolves files, directories and globs as their author meant them. With
// directories set, those that do not exist yet are directories too.
func (s Site) Paths(typed []string, directories bool) ([]api.Path, error) {
	if len(typed) > api.MaxClaimPaths {
		return nil, api.Errorf(api.LimitExceeded, "there are %d paths and the limit is %d; use a directory or a glob", len(typed), api.MaxClaimPaths)
	}
	var paths []api.Path
	foldings := map[string]plaintext.Folding{}
	for _, text := range typed {
		if len(text) > 4*api.MaxPattern {
			return nil, api.Errorf(api.LimitExceeded, "a path is over the limit of 1 KiB; use a directory or a glob")
		}
		if directories && text != "" {
			text += "/"
		}
		p, err := s.within(text)
		if err != nil {
			return nil, api.Errorf(api.InvalidArgument, "%v", err)
		}
		kind := api.FilePath
		switch {
		case p.Glob:
			kind = api.GlobPath
		case p.Directory:
			kind = api.DirectoryPath
		case directories:
			return nil, api.Errorf(api.InvalidArgument, "%s is a file, not a directory; claim it as a file", p.Path)
		}
		if _, known := foldings[p.Checkout]; !known && !s.Opaque {
			foldings[p.Checkout] = local.FoldingOf(p.Checkout)
		}
		paths = append(paths, api.Path{Checkout: p.Checkout, Path: p.Path, Kind: kind, Folding: foldings[p.Checkout]})
	}
	return paths, nil
}

// Claimed is [Site.Paths] for a claim, which would protect nothing if it missed an existing file by case or form.
func (s Site) Claimed(typed []string, directories bool) ([]api.Path, error) {
	paths, err := s.Paths(typed, directories)
	if err != nil || s.Opaque {
		return paths, err
	}
	for i, p := range paths {
		meant := local.Namesake(p.Checkout, p.Path)
		if meant == p.Path {
			continue
		}
		again, err := s.Paths([]string{filepath.Join(p.Checkout, meant)}, p.Kind == api.DirectoryPath)
		if err == nil {
			paths[i] = again[0]
		}
	}
	return paths, nil
}

// Rooted reads a path whose leading slash means the checkout's root, unless it
// is a full path into the checkout already.
func (s Site) Rooted(typed string) string {
	if !filepath.IsAbs(typed) {
		return typed
	}
	if _, outside := s.within(typed); outside == nil {
		return typed
	}
	return s.Place.Checkout + typed
}

func (s Site) within(typed string) (local.Path, error) {
	if s.Opaque {
		return local.WithinUnseen(s.Place.Checkout, typed)
	}
	return local.Within(local.Place(s.Place), s.Dir, typed)
}

// Attachment reads a file of the checkout.
func (s Site) Attachment(typed string) (api.File, error) {
	if s.Opaque {
		return api.File{}, api.Errorf(api.LocalOnly, "cannot attach %s: the project's files are not on the server's machine; send the content inline", typed)
	}
	data, err := s.read(typed)
	if err != nil {
		return api.File{}, api.Errorf(api.InvalidArgument, "cannot attach %s: %v", typed, err)
	}
	return api.File{Name: filepath.Base(typed), Data: data}, nil
}

func (s Site) read(typed string) ([]byte, error) {
	path, _, err := local.Resolve(s.Dir, typed)
	if err != nil {
		return nil, err
	}
	inside, outside := filepath.Rel(s.Place.Checkout, path)
	switch info, err := os.Stat(path); {
	case outside != nil || !filepath.IsLocal(inside):
		return nil, fmt.Errorf("it is outside the checkout %s; copy it there first", s.Place.Checkout)
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("there is no %s; check the path", path)
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, errors.New("it is not a plain file; pack a directory into an archive first")
	case info.Size() > api.MaxAttachment:
		return nil, errors.New("it is over the limit of 10 MiB; send its path instead")
	}
	return os.ReadFile(path)
}

// File resolves one path inside the project to its full path. Empty stays empty.
func (s Site) File(typed string) (string, error) {
	if typed == "" {
		return "", nil
	}
	paths, err := s.Paths([]string{typed}, false)
	if err != nil {
		return "", err
	}
	return filepath.Join(paths[0].Checkout, paths[0].Path), nil
}
