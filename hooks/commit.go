package hooks

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"agentmail/daemon/api"
	"agentmail/integrations/harness"
)

// CommitRefused is the status that the pre-commit hook turns into a refusal.
// Neither a crash nor a shell that cannot run us gives it.
const CommitRefused = 77

// GuardCommit judges the commit that git is about to make in the working directory.
func GuardCommit(ctx context.Context, service api.Service, caller api.Caller) (Answer, error) {
	top, names, err := staged(ctx)
	if err != nil || len(names) == 0 {
		return Answer{}, err
	}
	var req api.GuardRequest
	folders := map[string]api.Target{}
	for _, name := range names {
		// Only the directory is resolved: to commit a link is not to change what it points to.
		folder, base := path.Split(name)
		at, known := folders[folder]
		if !known {
			if at, err = harness.TargetOf(".", "./"+top+folder); err != nil {
				return Answer{}, err
			}
			folders[folder] = at
		}
		req.Targets = append(req.Targets, api.Target{Written: name, Path: filepath.Join(at.Path, base), Place: at.Place})
	}
	caller.Via = api.ViaHook // it was gathered as for a command
	verdict, err := api.GuardCommit.Call(ctx, service, caller, req)
	if err != nil || len(verdict.Obstacles) == 0 {
		return Answer{}, err
	}
	return commitAnswer(verdict), nil
}

func commitAnswer(v api.Verdict) Answer {
	const mostListed = 20
	answer := Answer{Text: harness.Prefix + "warning: this commit has files that agents have claimed."}
	if v.Deny {
		answer = Answer{harness.Prefix + "commit refused: it has files that another agent has claimed.", CommitRefused}
		v.Obstacles = slices.DeleteFunc(v.Obstacles, func(o api.Obstacle) bool { return o.Shared || o.Elsewhere })
	}
	for _, o := range v.Obstacles[:min(len(v.Obstacles), mostListed)] {
		answer.Text += "\n  " + ObstacleText(o, v.Now)
	}
	if more := len(v.Obstacles) - mostListed; more > 0 {
		answer.Text += fmt.Sprintf("\n  And %d more.", more)
	}
	if v.Deny {
		answer.Text += "\nCommit only your own lines ('agent-mail commit -m MESSAGE'), or ask the holder with send_mail or 'agent-mail send'." +
			"\nIf the holder or the user agrees, AGENT_MAIL_BYPASS=1 skips this check."
	}
	return answer
}

// staged lists the files that a commit changes, from the top of the checkout,
// and the way up to there. Git finds the commit's index in the hook's environment.
func staged(ctx context.Context) (top string, names []string, err error) {
	out, err := exec.CommandContext(ctx, "git", "rev-parse", "--show-cdup", "--git-path", "MERGE_HEAD").Output()
	if err != nil {
		return "", nil, fmt.Errorf("git rev-parse: %w", err)
	}
	top, mergeHead, _ := strings.Cut(strings.TrimSuffix(string(out), "\n"), "\n")
	merged, err := os.ReadFile(mergeHead)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", nil, err
	}
	if names, err = stagedSince(ctx); err != nil {
		return "", nil, err
	}
	// What a merge takes whole from one parent is not the committer's change.
	for parent := range strings.FieldsSeq(string(merged)) {
		differing, err := stagedSince(ctx, parent)
		if err != nil {
			return "", nil, err
		}
		names = slices.DeleteFunc(names, func(name string) bool {
			_, differs := slices.BinarySearch(differing, name)
			return !differs
		})
	}
	return top, names, nil
}

// stagedSince compares the index with a commit, by default HEAD or nothing at
// all. The names are sorted, and a rename gives both of its own.
func stagedSince(ctx context.Context, commit ...string) ([]string, error) {
	args := []string{"-c", "diff.relative=false", "diff", "--cached", "--name-only", "-z", "--no-renames", "--ignore-submodules=none"}
	out, err := exec.CommandContext(ctx, "git", slices.Concat(args, commit, []string{"--"})...).Output()
	if err != nil {
		return nil, fmt.Errorf("git diff: %w", err)
	}
	return slices.Sorted(strings.FieldsFuncSeq(string(out), func(r rune) bool { return r == 0 })), nil
}
