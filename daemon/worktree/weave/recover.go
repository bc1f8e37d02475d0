package weave

import (
	"slices"

	"github.com/agnivade/levenshtein"

	"agentmail/daemon/api"
)

// A Recovery is a file with some lost lines put back.
type Recovery struct {
	Lines []string
	// Replaced counts the lines that had to make way.
	Replaced int
}

// A Rescue puts lost lines back into one file. It remembers them, so that one loss's lines never make way for another's.
type Rescue struct {
	rescued map[string]bool
	// authors has those of the file's present lines, by their text. Only the actor's ever make way.
	authors map[string]api.Author
}

// NewRescue takes the file as it is now, or nil if its authors are not known.
func NewRescue(present Weave) *Rescue {
	r := &Rescue{map[string]bool{}, map[string]api.Author{}}
	for _, line := range present {
		if line.Kind == api.Added {
			r.authors[bare(line.Text)] = line.By
		}
	}
	return r
}

// Keep notes lines that have been put back.
func (r *Rescue) Keep(lines []string) {
	for _, text := range lines {
		r.rescued[bare(text)] = hasWords(text)
	}
}

// PutBack returns now with the lines that an owner lost when an actor made after of the weave.
func (r *Rescue) PutBack(w Weave, owner, actor api.Author, after, now []string) Recovery {
	goneThen, goneNow := w.Edit(after, "").gone, w.Edit(now, "").gone
	m := mending{Rescue: r, w: w, owner: owner, actor: actor, now: now, byTheLoss: map[string]bool{}}
	for _, text := range after {
		m.byTheLoss[bare(text)] = true
	}
	m.lost = func(i int) bool { return w[i].By == owner && goneThen[i] && goneNow[i] }
	_, at := w.present()
	pairs := w.pairsWith(now, "")
	m.wiped = isWiped(w, at, pairs)
	done := 0
	for hunk := range hunks(pairs) {
		if hunk[0].matched() {
			for _, p := range hunk {
				m.Lines, done = append(m.Lines, now[p.new]), at[p.old]+1
			}
			continue
		}
		// The hunk's side in the weave runs up to the next line that matches.
		end := done
		var theirs []string
		for _, p := range hunk {
			if p.old >= 0 {
				end = at[p.old] + 1
			} else {
				theirs = append(theirs, now[p.new])
			}
		}
		for end < len(w) && w[end].Kind == api.Removed {
			end++
		}
		m.mend(done, end, theirs)
		done = end
	}
	return m.Recovery
}

// isWiped reports whether so little of a file is left that its lines would make no sense in what is there.
func isWiped(w Weave, at []int, pairs []pair) bool {
	var committed, survivors, matched int
	for _, p := range pairs {
		if p.old < 0 || !hasWords(w[at[p.old]].Text) {
			continue
		}
		kept := w[at[p.old]].Kind == api.Kept
		if kept {
			committed++
		}
		if p.matched() {
			matched++
			if kept {
				survivors++
			}
		}
	}
	const few = 4
	return matched == 0 || (committed > few && few*survivors < committed)
}

type mending struct {
	*Rescue
	Recovery
	w            Weave
	owner, actor api.Author
	now          []string
	lost         func(i int) bool
	wiped        bool
	// byTheLoss has the lines of the version that the loss made.
	byTheLoss map[string]bool
}

// mend writes one hunk, whose old side is w[start:end] and whose present side is theirs.
func (m *mending) mend(start, end int, theirs []string) {
	first, last, replacing := -1, -1, false
	// undone has the committed lines that the owner had removed, and that are back.
	undone := pool{}
	for i := start; i < end; i++ {
		if m.w[i].Kind == api.Removed && m.lost(i) {
			undone.put(m.w[i])
		}
		if m.w[i].Kind == api.Added && m.lost(i) {
			last = i
			if first < 0 {
				first = i
			}
		}
		replacing = replacing || (m.w[i].Kind == api.Removed && m.w[i].By == m.owner && !m.lost(i))
	}
	isKept := func(line Line) bool { return line.Kind == api.Kept }
	// Lines in the middle of a block that was removed need that block.
	whole := m.wiped || (first >= 0 && slices.ContainsFunc(m.w[start:first], isKept) && slices.ContainsFunc(m.w[last:end], isKept))
	var ours []string
	for i := start; i < end; i++ {
		line := m.w[i]
		if line.Kind != api.Removed && (m.lost(i) || (whole && (m.wiped || line.By != m.actor))) {
			ours = append(ours, line.Text)
		}
	}
	theirs = slices.DeleteFunc(theirs, func(text string) bool { return undone.take(text) != "" })
	// Lines that share their closing brace with the lost ones, or that reword them, were written in their place.
	sharesEnd := end < len(m.w) && m.w[end].By == m.owner && !hasWords(m.w[end].Text) && squeeze(m.w[end].Text) != ""
	rewords := slices.ContainsFunc(theirs, hasWords) && !slices.ContainsFunc(theirs, func(text string) bool {
		return hasWords(text) && (!m.byTheLoss[bare(text)] || !resemblesAny(text, ours))
	})
	clash := first >= 0 && (replacing || sharesEnd || rewords)
	var staying []string
	for _, text := range theirs {
		switch author := m.authors[bare(text)]; {
		case whole && hasWords(text) && slices.Contains(ours, text):
		case m.rescued[bare(text)], author != "" && !author.Meets(m.actor) && hasWords(text):
			staying = append(staying, text)
		case whole || clash:
			m.Replaced++
		default:
			staying = append(staying, text)
		}
	}
	m.Keep(ours)
	// What stands where committed lines stood keeps to its side of the lost ones.
	if first >= 0 && slices.ContainsFunc(m.w[start:first], isKept) {
		ours, staying = staying, ours
	}
	m.Lines = slices.Concat(m.Lines, ours, staying)
}

// resemblesAny reports whether a line looks like a rewriting of one of some others.
func resemblesAny(text string, others []string) bool {
	const longest, most = 200, 200 // so that the comparison stays quick
	short := func(s string) string { return s[:min(len(s), longest)] }
	text = short(squeeze(text))
	return hasWords(text) && slices.ContainsFunc(others[:min(len(others), most)], func(other string) bool {
		other = short(squeeze(other))
		return 3*levenshtein.ComputeDistance(text, other) <= max(len(text), len(other))
	})
}
