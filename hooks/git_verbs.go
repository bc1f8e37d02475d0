package hooks

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// sweepingVerbs are the git commands that can gitCommand, each with its options that take a value.
var sweepingVerbs = map[string]string{
	"add":      "--chmod",
	"checkout": "-b -B --orphan --conflict",
	"clean":    "-e --exclude",
	"commit":   "-m -F -C -c -t -S? -u? --message --file --reuse-message --reedit-message --template --author --date --cleanup --fixup --squash --trailer",
	"merge":    "-m -F -s -X",
	"pull":     "-s -X",
	"rebase":   "-s -X -x --onto",
	"reset":    "",
	"restore":  "-s --source --conflict",
	"rm":       "",
	"stash":    "-m --message",
	"switch":   "-c -C --create --force-create --orphan --conflict",
}

// reach says whether a git command gitCommands, and over which pathspecs.
func reach(verb string, args []string, dir string) (scope []string, gitCommands bool) {
	valued, known := sweepingVerbs[verb]
	if !known {
		return nil, false
	}
	given, operands, paths := allOptions(args, valued)
	// To commit, -n is --no-verify.
	if given.has("-h --help --dry-run") || (given.has("-n") && verb != "commit") {
		return nil, false
	}
	if given.has("--pathspec-from-file") {
		paths = append(paths, unknown)
	}
	scope = slices.Concat(operands, paths)
	switch verb {
	case "add":
		return scope, len(scope) > 0 || given.has("-A --all -u --update")
	case "commit":
		return scope, (len(scope) > 0 || given.has("-a --all")) && !given.has("--short --long --porcelain")
	case "stash":
		if len(operands) == 0 || operands[0] == "save" {
			return paths, true
		}
		return append([]string(nil), scope[1:]...), operands[0] == "push"
	case "switch":
		return nil, len(args) > 0
	case "checkout":
		if len(operands) > 0 && !isPath(dir, operands[0]) {
			scope = append([]string(nil), scope[1:]...)
		}
		return scope, len(operands)+len(paths) > 0 || given.has("-f --force -b -B --orphan --detach")
	case "restore":
		return scope, len(scope) > 0 && (!given.has("-S --staged") || given.has("-W --worktree"))
	case "merge", "pull", "rebase":
		return nil, given.has("--autostash --abort")
	case "reset":
		return nil, given.has("--hard --merge --keep")
	case "clean":
		if len(scope) == 0 {
			scope = []string{"."}
		}
		return scope, given.has("-f --force")
	default:
		return scope, len(scope) > 0 && given.has("-f --force") && !given.has("--cached")
	}
}

func discards(verb string, args []string) bool {
	given, _, _ := allOptions(args, sweepingVerbs[verb])
	return given.has("-f --force --discard-changes --hard --abort")
}

// isPath tells checkout's first operand from a branch, which may well share a directory's name.
func isPath(dir, operand string) bool {
	if strings.HasPrefix(operand, ".") || strings.HasSuffix(operand, "/") || strings.Contains(operand, "*") {
		return true
	}
	info, err := os.Lstat(filepath.Join(dir, operand))
	return err == nil && !info.IsDir()
}
