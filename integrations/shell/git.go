package shell

import (
	"os"
	"slices"
	"strings"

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
	"add":      "--chmod",
	"checkout": "-b -B --orphan --conflict",
	"clean":    "-e --exclude",
	"commit":   "-m -F -C -c -t -S? -u? --message --file --reuse-message --reedit-message --template --author --date --cleanup --fixup --squash --trailer",
	"merge":    "-m -F -s -X",
	"pull":     "-s -X",
	"rebase":   "-s -X -x --onto",
	"restore":  "-s --source --conflict",
	"stash":    "-m --message",
	"switch":   "-c -C --create --force-create --orphan --conflict",
}

const gitReaders = "log status diff show blame grep ls-files ls-tree rev-parse rev-list describe shortlog cat-file merge-base name-rev " +
	"check-ignore for-each-ref show-ref reflog diff-tree cherry range-diff version help branch tag remote config fetch ls-remote"

func (s *shell) git(args []string) {
	global, rest := leadingOptions(args, "-C -c --git-dir --work-tree --namespace --config-env --attr-source")
	if len(rest) == 0 || global.has("-h --help -v --version") {
		return
	}
	s.moveBy(global, "-C")
	s.moveBy(global, "--work-tree")
	verb := rest[0]
	given, operands, paths := allOptions(rest[1:], valuedOptions[verb])
	listing := among("stash worktree", verb) && len(operands) > 0 && among("list show", operands[0])
	if (among(gitReaders, verb) || listing) && !given.has("--output") || given.has("-h --help") {
		return
	}
	s.ReadOnly = false
	// To commit, -n is --no-verify.
	if given.has("--dry-run") || (given.has("-n") && verb != "commit") {
		return
	}
	if given.has("--pathspec-from-file") {
		paths = append(paths, unknown)
	}
	switch {
	case verb == "mv":
		writers["mv"](s, rest[1:])
	case verb == "stash" && len(operands) > 0 && among("pop apply", operands[0]):
		for i := range s.Git {
			s.Git[i].Returns = s.Git[i].Returns || s.Git[i].Verb == "stash"
		}
	default:
		s.add(s.reachOf(verb, given, operands, paths))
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
func (s *shell) reachOf(verb string, given options, operands, paths []string) Git {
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
		when((named || given.has("-a --all")) && !given.has("--short --long --porcelain"), Tracked)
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
		when(forced && !given.has("-X"), Untracked)
	case "rm":
		when(named && forced && !given.has("--cached"), Tracked)
	case "checkout-index":
		when(forced && (named || given.has("-a --all")), Unstaged)
	default:
		g.Scope, g.Returns = nil, given.has("--autostash")
		when(verb == "switch" && forced, Tracked)
		when(verb == "reset" && given.has("--hard"), Tracked)
		when(verb == "read-tree" && given.has("--reset") && given.has("-u"), Tracked)
		when(among("merge pull rebase", verb) && given.has("--autostash"), Tracked)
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

// gh knows the one of its commands that discards work.
func (s *shell) gh(args []string) {
	given, operands, _ := allOptions(args, "-b -R --branch --repo")
	if len(operands) > 1 && operands[0] == "pr" && operands[1] == "checkout" && given.has("-f --force") {
		s.add(Git{Verb: "checkout", Discards: true, Reach: Tracked})
	}
}
