package importer

import (
	"path/filepath"

	"github.com/tidwall/gjson"

	"agentmail/daemon/api"
	"agentmail/daemon/local"
)

// A place is one of the bus's projects, which are directories, as we see it.
type place struct {
	local.Place
	// was is the directory as the bus wrote it, and is as its links lead now.
	was, is string
}

// placeOf gives the zero place for anything but a full path.
func (r *reader) placeOf(value gjson.Result) place {
	dir := plain(value, 4*api.MaxPattern)
	if !filepath.IsAbs(dir) {
		return place{}
	}
	p, known := r.places[dir]
	if !known {
		clean := filepath.Clean(dir)
		p = place{local.Place{Project: clean, Checkout: clean}, clean, clean}
		if canonical, err := local.Canonical(dir); err == nil {
			if found, err := local.Locate(canonical); err == nil {
				p.Place, p.is = found, canonical
			}
		}
		r.places[dir] = p
	}
	return p
}

// within returns a path of the bus's project relative to our checkout.
func (p place) within(path string) (string, bool) {
	if !filepath.IsAbs(path) {
		path = filepath.Join(p.is, path)
	} else if below, err := filepath.Rel(p.was, path); err == nil {
		path = filepath.Join(p.is, below)
	}
	relative, err := filepath.Rel(p.Checkout, path)
	return relative, err == nil && filepath.IsLocal(relative)
}
