package shell

import (
	"os"
	"slices"
	"strings"
	"sync"

	"agentmail/daemon/local"
)

// A Git is a git command that takes or discards uncommitted work, whoever made it.
type Git struct {
	// Verb is git's subcommand, and Dir is where it runs.
	Verb, Dir string
	// Scope holds pathspecs as typed, relative to Dir. It is empty for the whole
	// checkout, which is also the guess when a pathspec or a directory cannot be known.
	Scope []string
	// Discards is true if the work leaves the files. Otherwise it is staged or committed.
	Discards bool
	// Returns is true if the same line brings the work back, as by popping a stash.
	Returns bool
	Reach   Reach
}

// A Reach is the kinds of file that a git command affects.
type Reach int

const (
	Staged Reach = 1 << iota
	Unstaged
	Untracked
	Tracked = Staged | Unstaged
)

// valuedOptions has the git commands that can take work, each with its options that take a value.
var valuedOptions = map[string]string{
	"add":        "--chmod",
	"checkout":   "-b -B --orphan --conflict",
	"clean":      "-e --exclude",
	"commit":     "-m -F -C -c -t -S? -u? --message --file --reuse-message --reedit-message --template --author --date --cleanup --fixup --squash --trailer",
	"merge":      "-m -F -s -X",
	"pull":       "-s -X",
	"push":       "-o --push-option --repo",
	"update-ref": "-m",
	"rebase":     "-s -X -x --onto",
	"restore":    "-s --source --conflict",
	"stash":      "-m --message",
	"switch":     "-c -C --create --force-create --orphan --conflict",
}

const (
	gitReaders = "log status diff show blame grep ls-files ls-tree rev-parse rev-list describe shortlog cat-file merge-base name-rev " +
		"check-ignore for-each-ref show-ref reflog diff-tree cherry range-diff version help tag remote config fetch ls-remote"
	// gitCommitters put commits on the branch, or send them on.
	gitCommitters = "commit merge pull rebase cherry-pick revert am push"
	// gitOthers are the rest that need no looking up, since no alias can hide one of git's own commands.
	gitOthers = "add stage apply branch checkout checkout-index clean clone init mv reset restore rm stash submodule switch update-ref worktree read-tree bisect"
)

// A gitLine is one use of git.
type gitLine struct {
	verb            string
	given           options
	operands, paths []string
	// setting returns one of git's, in lower case.
	setting func(name string) string
}

func (g gitLine) action() string { return append(slices.Clone(g.operands), "")[0] }

// isOn reports whether a flag is given or, unless its opposite is, a setting has the same effect.
func (g gitLine) isOn(flag, setting string) bool {
	for _, o := range slices.Backward(g.given) {
		if o.name == flag || o.name == "--no-"+flag[2:] {
			return o.name == flag && !among(gitsFalse, o.value)
		}
	}
	value := g.setting(setting)
	return value != "" && !among(gitsFalse, value)
}

const gitsFalse = "false no off 0"

func (s *shell) git(args []string) {
	global, rest := leadingOptions(args, "-C -c --git-dir --work-tree --namespace --config-env --attr-source")
	if len(rest) == 0 || global.has("-h --help -v --version") {
		return
	}
	s.moveBy(global, "-C")
	s.moveBy(global, "--work-tree")
	config := sync.OnceValue(func() map[string]string {
		if s.isBlind() {
			return nil
		}
		return s.repository.Config(s.dir)
	})
	setting := func(name string) string {
		for _, o := range slices.Backward(global) {
			if key, value, valued := strings.Cut(o.value, "="); o.name == "-c" && strings.EqualFold(key, name) {
				return map[bool]string{true: value, false: "true"}[valued]
			}
		}
		return config()[strings.ToLower(name)]
	}
	g := gitLine{verb: rest[0], setting: func(name string) string { return strings.ToLower(setting(name)) }}
	if !among(gitReaders+" "+gitCommitters+" "+gitOthers, g.verb) && s.depth < deepestShell {
		if alias := setting("alias." + g.verb); alias != "" {
			s.gitAlias(alias, rest[1:])
			return
		}
	}
	g.given, g.operands, g.paths = allOptions(rest[1:], valuedOptions[g.verb])
	listing := (among("stash worktree submodule", g.verb) && among("list show status", g.action())) || (g.verb == "branch" && !g.given.has(branchChangers))
	rewrites := (g.verb == "reflog" && among("expire delete drop", g.action())) ||
		(g.verb == "fetch" && len(g.operands) > 1 && slices.ContainsFunc(g.operands[1:], func(refspec string) bool { return strings.Contains(refspec, ":") }))
	if (among(gitReaders, g.verb) || listing) && !rewrites && !g.given.has("--output") || g.given.has("-h --help") {
		return
	}
	s.Opaque = true
	// To commit, -n is --no-verify.
	if s.isBlind() || g.given.has("--dry-run") || (g.given.has("-n") && !among("commit merge pull rebase", g.verb)) {
		return
	}
	s.RunsGit, s.Commits = true, s.Commits || (among(gitCommitters, g.verb) && !s.switched)
	if g.given.has("--pathspec-from-file") {
		g.paths = append(g.paths, unknown)
	}
	s.takes(g)
	switch {
	case g.verb == "mv":
		writers["mv"](s, rest[1:])
	case g.verb == "submodule":
		s.submodules(g, rest[1:])
	case g.verb == "stash" && among("pop apply", g.action()):
		for i := range s.Git {
			s.Git[i].Returns = s.Git[i].Returns || s.Git[i].Verb == "stash"
		}
	default:
		reach := s.reachOf(g)
		s.add(reach)
		if reach.Reach != 0 && among("reset checkout restore switch", g.verb) {
			for _, inner := range s.repository.Submodules(s.dir) {
				if g.isOn("--recurse-submodules", "submodule.recurse") {
					s.Git = append(s.Git, Git{Verb: g.verb, Dir: inner, Discards: true, Reach: Tracked})
				}
			}
		}
	}
}

func (s *shell) gitAlias(alias string, args []string) {
	script, isShell := strings.CutPrefix(alias, "!")
	if !isShell {
		script = "git " + script
	}
	for _, arg := range args {
		script += " " + Quote(strings.ReplaceAll(arg, unknown, unseenOutput))
	}
	s.nested("eval", []string{script})
}

// submodules takes a command that names some of them to reach them all.
func (s *shell) submodules(g gitLine, args []string) {
	for _, inner := range s.repository.Submodules(s.dir) {
		switch child := s.child(); {
		case g.action() == "foreach":
			_, command := leadingOptions(args[slices.Index(args, "foreach")+1:], "")
			child.move(inner)
			child.nested("eval", command)
		case among("update deinit", g.action()) && g.given.has("-f --force"):
			s.Git = append(s.Git, Git{Verb: "submodule", Dir: inner, Discards: true, Reach: Tracked})
		}
	}
}

func (s *shell) add(g Git) {
	if g.Reach == 0 {
		return
	}
	if s.lost || slices.ContainsFunc(g.Scope, func(p string) bool { return strings.Contains(p, unknown) || strings.HasPrefix(p, ":") }) {
		g.Scope = nil
	}
	g.Dir = s.dir
	s.Git = append(s.Git, g)
}

// reachOf has no Reach for a command that leaves uncommitted work alone.
func (s *shell) reachOf(line gitLine) Git {
	verb, given, operands, paths := line.verb, line.given, line.operands, line.paths
	g := Git{Verb: verb, Scope: slices.Concat(operands, paths), Discards: true}
	when := func(applies bool, reach Reach) {
		if applies {
			g.Reach |= reach
		}
	}
	named, forced := len(g.Scope) > 0, given.has("-f --force --discard-changes")
	switch verb {
	case "add", "stage":
		g.Discards = false
		when(named || given.has("-A --all -u --update"), Unstaged)
		when(g.Reach != 0 && !given.has("-u --update -N --intent-to-add"), Untracked)
	case "commit":
		g.Discards = false
		when(!given.has("--short --long --porcelain") && (named || !given.has("-o --only")), Staged)
		when(g.Reach != 0 && (named || given.has("-a --all")), Unstaged)
		if given.has("-i --include") {
			s.add(Git{Verb: verb, Reach: Staged})
		}
	case "stash":
		pushes := len(operands) == 0 || among("push save", operands[0])
		if len(operands) > 0 && operands[0] == "push" {
			paths = g.Scope[1:]
		}
		g.Scope = paths
		when(pushes, Staged)
		when(pushes && !given.has("-S --staged"), Unstaged)
		when(pushes && given.has("-u --include-untracked -a --all"), Untracked)
	case "checkout":
		fromIndex := len(operands) == 0 || s.isPath(operands[0])
		if !fromIndex {
			g.Scope = g.Scope[1:]
		}
		if given.has("-b -B --orphan") {
			g.Scope = nil
		}
		when(len(g.Scope) > 0 || forced, Unstaged)
		when((len(g.Scope) > 0 && !fromIndex) || (len(g.Scope) == 0 && forced), Staged)
	case "restore":
		when(named && (!given.has("-S --staged") || given.has("-W --worktree")), Unstaged)
		when(g.Reach != 0 && given.has("-s --source -S --staged"), Staged)
	case "clean":
		if !named {
			g.Scope = []string{"."}
		}
		when(!given.has("-X") && (forced || among(gitsFalse, line.setting("clean.requireForce"))), Untracked)
	case "rm":
		when(named && forced && !given.has("--cached"), Tracked)
	case "checkout-index":
		when(forced && (named || given.has("-a --all")), Unstaged)
	default:
		// A pull goes by the setting of whichever it is to do.
		way := verb
		if verb == "pull" {
			way = map[bool]string{true: "rebase", false: "merge"}[line.pullRebases()]
		}
		resuming := given.has("--abort --skip --continue --quit")
		g.Scope, g.Returns = nil, among("merge rebase", way) && !resuming && line.isOn("--autostash", way+".autoStash")
		when(verb == "switch" && forced, Tracked)
		when(verb == "reset" && given.has("--hard"), Tracked)
		when(verb == "read-tree" && given.has("--reset") && given.has("-u"), Tracked)
		when(g.Returns, Tracked)
		when(verb == "rebase" && given.has("--abort --skip"), Tracked)
		when((verb == "reset" && given.has("--merge")) || (among("merge cherry-pick revert am", verb) && given.has("--abort")), Staged)
	}
	return g
}

// isPath tells checkout's first operand from a branch, which may well share a directory's name.
func (s *shell) isPath(operand string) bool {
	if strings.HasPrefix(operand, ".") || strings.HasSuffix(operand, "/") || strings.Contains(operand, "*") {
		return true
	}
	info, err := os.Lstat(s.full(operand))
	if err != nil || !info.IsDir() {
		return err == nil
	}
	return !local.HasBranch(s.dir, operand)
}

// gh knows those of its commands that change the branch.
func (s *shell) gh(args []string) {
	given, operands, _ := allOptions(args, "-b -R --branch --repo")
	checksOut := slices.Equal(operands[:min(2, len(operands))], []string{"pr", "checkout"}) || slices.Index(operands, "co") == 0
	syncs := slices.Equal(operands, []string{"repo", "sync"})
	s.RunsGit, s.switched = s.RunsGit || checksOut || syncs, s.switched || checksOut
	if (checksOut || syncs) && given.has("-f --force") {
		s.add(Git{Verb: "checkout", Discards: true, Reach: Tracked})
	}
}
