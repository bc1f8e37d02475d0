package claims

import (
	"path"
	"slices"
	"sort"
	"strings"
	"unicode"

	"agentmail/daemon/api"
	"agentmail/daemon/internal/pattern"
	"agentmail/daemon/internal/roster"
	"agentmail/daemon/internal/store"
)

// A match is a claim that overlaps a path, which the caller knows by that name.
type match struct {
	claim     int64
	path      string
	elsewhere bool
}

func claimIDs(matches []match) (ids []int64) {
	for _, m := range matches {
		ids = append(ids, m.claim)
	}
	return ids
}

// A search finds the claims that some paths overlap, each once.
type search struct {
	*roster.Call
	// listed is nil if the index is asked about each path. Otherwise it has each project's claimed paths, in order of prefix.
	listed map[int64][]claimedPath
	// among, if set, limits the search to those claims.
	among      []int64
	matcher    pattern.Matcher
	compiled   map[api.Path]pattern.Pattern
	above      map[folder][]claimedPath
	neighbours map[site][]site
	clones     map[int64][]int64
	found      []match
	// seen holds the place in found of each claim.
	seen map[int64]int
}

// newSearch prepares to look for that many paths.
func newSearch(c *roster.Call, paths int) *search {
	const many = 200
	s := &search{
		Call: c, compiled: map[api.Path]pattern.Pattern{}, above: map[folder][]claimedPath{}, neighbours: map[site][]site{},
		clones: map[int64][]int64{}, seen: map[int64]int{},
	}
	if paths >= many {
		s.listed = map[int64][]claimedPath{}
	}
	return s
}

func searchAmong(c *roster.Call, claims []int64) *search {
	s := newSearch(c, 0)
	s.listed, s.among = map[int64][]claimedPath{}, claims
	return s
}

// matchEach returns the matches of each of some sets of paths.
func (s *search) matchEach(project int64, sets [][]api.Path) (matches [][]match, err error) {
	for _, paths := range sets {
		if err := checkCount(paths); err != nil {
			return nil, err
		}
		s.matcher, s.found = pattern.Matcher{}, nil
		clear(s.seen)
		for _, p := range paths {
			mine, err := pattern.Compile(p)
			if err != nil {
				return nil, err
			}
			s.add(site{project, p.Checkout}, p.Path, mine)
			if err := s.matcher.Err(); err != nil {
				return nil, err
			}
		}
		matches = append(matches, s.found)
	}
	return matches, nil
}

type claimedPath struct {
	api.Path
	claim  int64
	prefix string
}

type folder struct {
	project int64
	prefix  string
}

// candidates returns the project's claimed paths whose prefix starts the given
// one or is started by it. No others can overlap.
func (s *search) candidates(project int64, prefix string) []claimedPath {
	found := s.claimed(project, prefix, prefix+string(unicode.MaxRune))
	for end := range len(prefix) {
		if above := (folder{project, prefix[:end]}); end == 0 || prefix[end-1] == '/' {
			// The paths of one request share most of the directories above them.
			if _, ok := s.above[above]; !ok {
				s.above[above] = s.claimed(project, above.prefix, above.prefix)
			}
			found = append(found, s.above[above]...)
		}
	}
	return found
}

// claimed returns the project's claimed paths whose prefix is in a range.
func (s *search) claimed(project int64, first, last string) []claimedPath {
	query := func(index, where string, args ...any) []claimedPath {
		return store.All(s.Tx, func(row store.Row) (p claimedPath) {
			row.Scan(&p.claim, &p.Checkout, &p.Path.Path, &p.Kind, &p.Folding, &p.prefix)
			return p
		}, "SELECT claim_id, checkout, path, kind, folding, prefix FROM claim_paths INDEXED BY "+index+" WHERE active = 1 AND project_id = ? "+where,
			append([]any{project}, args...)...)
	}
	all, known := s.listed[project]
	switch {
	case s.listed == nil:
		return query("claim_paths_by_prefix", "AND prefix BETWEEN ? AND ?", first, last)
	case known:
	case s.among != nil:
		all = query("claim_paths_by_claim", "AND claim_id IN (SELECT value FROM json_each(?)) ORDER BY prefix", store.List(s.among))
	default:
		all = query("claim_paths_by_prefix", "ORDER BY prefix")
	}
	s.listed[project] = all
	from := sort.Search(len(all), func(i int) bool { return all[i].prefix >= first })
	to := sort.Search(len(all), func(i int) bool { return all[i].prefix > last })
	return slices.Clip(all[from:to])
}

// A site is one checkout of a project.
type site struct {
	project  int64
	checkout string
}

// add looks for overlaps with one pattern, which the caller knows as name. A
// file can lie in two projects at once, as in a submodule, so it also looks at
// the claims of those around and inside the checkout.
func (s *search) add(at site, name string, mine pattern.Pattern) {
	for _, theirs := range s.candidates(at.project, mine.Prefix()) {
		s.compare(theirs, theirs.Checkout != at.checkout, name, mine, "")
	}
	if _, known := s.clones[at.project]; !known {
		s.clones[at.project] = s.Clones(s.ProjectByID(at.project))
	}
	for _, clone := range s.clones[at.project] {
		for _, theirs := range s.candidates(clone, mine.Prefix()) {
			if !path.IsAbs(theirs.Checkout) { // it is on another machine
				s.compare(theirs, true, name, mine, "")
			}
		}
	}
	for _, other := range s.nested(at) {
		// Both patterns are read from whichever checkout is the outer.
		ours, prefix, inner := mine, "", ""
		if down, isOuter := within(other.checkout, at.checkout); isOuter {
			ours = mine.Under(down)
			prefix = ours.Prefix()
		} else {
			inner, _ = within(at.checkout, other.checkout)
		}
		for _, theirs := range s.candidates(other.project, prefix) {
			if theirs.Checkout == other.checkout {
				s.compare(theirs, false, name, ours, inner)
			}
		}
	}
}

// nested returns the other projects' checkouts with claims, above or below this one.
func (s *search) nested(at site) []site {
	if found, ok := s.neighbours[at]; ok {
		return found
	}
	var above []string
	for folder := at.checkout; folder != "/" && path.IsAbs(folder); {
		folder = path.Dir(folder)
		above = append(above, folder)
	}
	const from = "SELECT DISTINCT project_id, checkout FROM claim_paths INDEXED BY claim_paths_by_checkout WHERE active = 1 AND project_id != ?1 AND "
	s.neighbours[at] = store.All(s.Tx, func(row store.Row) (other site) {
		row.Scan(&other.project, &other.checkout)
		return other
	}, from+"checkout IN (SELECT value FROM json_each(?2)) UNION "+from+"checkout > ?3 AND checkout < ?3 || char(1114111)",
		at.project, store.List(above), strings.TrimSuffix(at.checkout, "/")+"/")
	return s.neighbours[at]
}

// compare records a claim if its path, which lies in the directory inner if that is set, overlaps.
func (s *search) compare(theirs claimedPath, elsewhere bool, name string, mine pattern.Pattern, inner string) {
	at, seen := s.seen[theirs.claim]
	if seen && (elsewhere || !s.found[at].elsewhere) {
		return
	}
	compiled := s.compile(theirs.Path)
	if inner != "" {
		compiled = compiled.Under(inner)
	}
	switch {
	case !s.matcher.Overlap(mine, compiled):
	case seen:
		s.found[at].path, s.found[at].elsewhere = name, false
	default:
		s.seen[theirs.claim] = len(s.found)
		s.found = append(s.found, match{theirs.claim, name, elsewhere})
	}
}

func (s *search) compile(p api.Path) pattern.Pattern {
	compiled, ok := s.compiled[p]
	if !ok {
		compiled, _ = pattern.Compile(p) // it did when it was claimed
		s.compiled[p] = compiled
	}
	return compiled
}
