package shell

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// A Take is a git command's dropping, rewriting or taking of commits, a stash or a worktree.
type Take struct {
	Verb, Dir string
	// Tip, if set, names commits that go, but for those that Kept have. That does not happen if Tip has all of UnlessItHas.
	Tip         string
	Kept        []string
	UnlessItHas string
	// Stash, if set, is the number of an entry, or "all". AfterPush is true if the line has tried to add one of its own.
	Stash     string
	AfterPush bool
	// Worktree, if set, is as the command has it. Forced is true if its uncommitted work goes too.
	Worktree string
	Forced   bool
}

const branchChangers = "-d -D --delete -m -M --move -C -f --force"

func (g gitLine) pullRebases() bool { return g.given.has("-r") || g.isOn("--rebase", "pull.rebase") }

// takes notes what a command would do to the history.
func (s *shell) takes(g gitLine) {
	for _, t := range s.takesOf(g) {
		t.Verb, t.Dir = g.verb, s.dir
		unclear := s.lost || strings.Contains(t.Tip+strings.Join(t.Kept, "")+t.Worktree, unknown)
		ofItsOwn := t.Tip == "HEAD" && (s.switched || (s.committed && among("commit reset", g.verb)))
		if !unclear && !ofItsOwn {
			s.Takes = append(s.Takes, t)
		}
	}
	s.committed = s.committed || g.verb == "commit"
	s.stashed = s.stashed || (g.verb == "stash" && (g.action() == "" || among("push save", g.action())))
	toBranch := g.verb == "checkout" && len(g.paths) == 0 && (g.given.has("-b -B") || (len(g.operands) == 1 && !s.isPath(g.operands[0])))
	s.switched = s.switched || g.verb == "switch" || toBranch
}

func (s *shell) takesOf(g gitLine) (takes []Take) {
	const upstream = "@{upstream}"
	operand := func(i int) string { return append(slices.Clone(g.operands), "", "", "")[i] }
	moved := func(branch, to string) []Take { return []Take{{Tip: branch, Kept: strings.Fields(to)}} }
	switch {
	case g.verb == "commit" && g.given.has("--amend"):
		return moved("HEAD", "HEAD^@")
	case g.verb == "reset" && len(g.operands) == 1 && len(g.paths) == 0 && !s.isPath(operand(0)):
		return moved("HEAD", operand(0))
	case g.verb == "rebase" && !g.given.has("--abort --skip --continue --quit --edit-todo"):
		t := Take{Tip: cmp.Or(operand(1), "HEAD"), Kept: []string{cmp.Or(operand(0), upstream)}}
		if g.given.has("--root") {
			t.Tip, t.Kept = cmp.Or(operand(0), "HEAD"), nil
		} else if !g.given.has("-i --interactive --onto -f --force-rebase --no-ff --autosquash --signoff") {
			t.UnlessItHas = t.Kept[0]
		}
		return []Take{t}
	case g.verb == "pull" && g.pullRebases() && len(g.operands) == 2:
		return moved("HEAD", operand(0)+"/"+operand(1))
	case g.verb == "pull" && g.pullRebases():
		return moved("HEAD", upstream)
	case among("filter-branch filter-repo", g.verb):
		return moved("HEAD", "")
	case g.verb == "update-ref":
		return moved(operand(0), map[bool]string{false: operand(1)}[g.given.has("-d")])
	case g.verb == "branch" && (g.given.has("-D") || (g.given.has("-d --delete") && g.given.has("-f --force"))):
		for _, branch := range g.operands {
			takes = append(takes, Take{Tip: branch})
		}
	case g.verb == "branch" && g.given.has("-M -C") && len(g.operands) > 0:
		return moved(g.operands[len(g.operands)-1], "")
	case g.verb == "branch" && g.given.has("-f --force"):
		return moved(operand(0), cmp.Or(operand(1), "HEAD"))
	case among("checkout switch", g.verb):
		for _, o := range g.given {
			if among("-B -C --force-create", o.name) {
				takes = moved(o.value, cmp.Or(operand(0), "HEAD"))
			}
		}
	case g.verb == "push":
		return pushTakes(g)
	case g.verb == "stash" && g.action() == "clear":
		return []Take{{Stash: "all"}}
	case g.verb == "stash" && among("pop apply drop branch", g.action()):
		entry := strings.TrimPrefix(strings.TrimPrefix(operand(map[bool]int{true: 2, false: 1}[g.action() == "branch"]), "refs/"), "stash")
		if n, err := strconv.Atoi(cmp.Or(strings.Trim(entry, "@{}"), "0")); err == nil {
			takes = []Take{{Stash: strconv.Itoa(n + s.unstashed), AfterPush: s.stashed}}
		}
		if g.action() != "apply" && !s.stashed {
			s.unstashed++
		}
		s.stashed = s.stashed && g.action() == "apply"
	case g.verb == "reflog" && (g.given.has("--all") || strings.Contains(operand(1), "stash")):
		return []Take{{Stash: "all"}}
	case g.verb == "worktree" && among("remove move", g.action()) && operand(1) != "":
		return []Take{{Worktree: operand(1), Forced: g.action() == "remove" && g.given.has("-f --force")}}
	}
	return takes
}

// pushTakes are the commits that a forced push would take off the remote's branches.
func pushTakes(g gitLine) (takes []Take) {
	forced, deletes := g.given.has("-f --force --force-with-lease"), g.given.has("-d --delete")
	if len(g.operands) < 2 && forced {
		return []Take{{Tip: "@{push}", Kept: []string{"HEAD"}}}
	}
	for _, refspec := range g.operands[min(1, len(g.operands)):] {
		refspec, plus := strings.CutPrefix(refspec, "+")
		from, to, renamed := strings.Cut(refspec, ":")
		if !renamed {
			to = from
		}
		t := Take{Tip: g.operands[0] + "/" + strings.TrimPrefix(to, "refs/heads/")}
		if to == "HEAD" {
			t.Tip = "@{push}"
		}
		if !deletes {
			t.Kept = strings.Fields(from)
		}
		if forced || plus || deletes || from == "" {
			takes = append(takes, t)
		}
	}
	return takes
}
