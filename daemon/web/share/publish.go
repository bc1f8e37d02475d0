package share

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"agentmail/daemon/api/scrub"
)

// PushBranch commits a bundle to a branch of a git repository, as all of its
// content. It works in a repository of its own, never forces, and refuses a
// branch that holds anything but a bundle.
func PushBranch(ctx context.Context, dir, remote, branch string) error {
	m, err := Verify(dir, nil)
	if err != nil {
		return err
	}
	scratch, err := os.MkdirTemp("", "agent-mail-share-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	repo, ref := repository{ctx, scratch}, "refs/heads/"+branch
	if _, err := repo.git(nil, "init", "--quiet", "--bare", "--template="); err != nil {
		return err
	}
	if _, err := repo.git(nil, "check-ref-format", ref); err != nil {
		return fmt.Errorf("%q cannot name a branch; choose another", branch)
	}
	parent, err := repo.continuation(remote, ref)
	if err != nil {
		return err
	}

	// fast-import stores the bytes as they are, whatever the user's filters and line endings.
	const message = "Publish a mailbox export\n"
	r, w := io.Pipe()
	defer r.Close()
	go func() {
		fmt.Fprintf(w, "commit %s\ncommitter agent-mail <agent-mail@localhost> %d +0000\ndata %d\n%s%s", ref, m.Created/1000, len(message), message, parent)
		for _, name := range m.paths() {
			data, err := os.ReadFile(filepath.Join(dir, name))
			if err == nil {
				_, err = fmt.Fprintf(w, "M 100644 inline %q\ndata %d\n%s\n", name, len(data), data)
			}
			if err != nil {
				w.CloseWithError(err)
				return
			}
		}
		fmt.Fprintln(w, "done")
		_ = w.Close() // a pipe's never fails
	}()
	if _, err := repo.git(r, "fast-import", "--quiet", "--done"); err != nil {
		return err
	}
	_, err = repo.git(nil, "push", "--quiet", "--", remote, ref+":"+ref)
	return err
}

type repository struct {
	ctx context.Context
	dir string
}

// continuation returns the fast-import commands that follow on from the remote's branch, if it has one.
func (r repository) continuation(remote, ref string) (string, error) {
	heads, err := r.git(nil, "ls-remote", "--", remote, ref)
	if err != nil || heads == "" {
		return "", err
	}
	const last = "refs/published"
	if _, err := r.git(nil, "fetch", "--quiet", "--no-tags", "--depth=1", "--", remote, ref+":"+last); err != nil {
		return "", err
	}
	data, _ := r.git(nil, "cat-file", "blob", last+":"+manifestFile) // no manifest is no bundle
	m, err := parseManifest([]byte(data))
	if err != nil {
		return "", fmt.Errorf("%s exists there and is not a bundle, so it was left alone; choose a new branch", ref)
	}
	listing, err := r.git(nil, "ls-tree", "-r", "-z", "--name-only", last)
	if err != nil {
		return "", err
	}
	commands, own := "from "+last+"^0\n", m.paths()
	slices.Sort(own)
	var removals strings.Builder
	for name := range strings.SplitSeq(strings.TrimSuffix(listing, "\x00"), "\x00") {
		if _, ours := slices.BinarySearch(own, name); ours {
			fmt.Fprintf(&removals, "D %q\n", name)
		} else if name != "CNAME" { // where GitHub keeps a custom domain
			return "", fmt.Errorf("%s holds %q, which is no part of a bundle, so it was left alone; choose a new branch", ref, name)
		}
	}
	return commands + removals.String(), nil
}

func (r repository) git(stdin io.Reader, args ...string) (string, error) {
	cmd := exec.CommandContext(r.ctx, "git", append([]string{"--git-dir", r.dir}, args...)...)
	// Inside a hook or an alias, these would lead back to the user's repository.
	cmd.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.Contains([]string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "GIT_NAMESPACE"}, name)
	})
	var complaint bytes.Buffer
	cmd.Stdin, cmd.Stderr = stdin, &complaint
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("nothing was published: git %s failed (%w)\n%s", args[0], err, HideSecrets(complaint.String()))
	}
	return string(out), nil
}

// HideSecrets makes a repository's address, or what git says of it, fit to print.
func HideSecrets(text string) string { return scrub.New().Text(text) }

// Deploy uploads a bundle to a Cloudflare Pages project with wrangler, which may have questions of its own.
func Deploy(ctx context.Context, dir, project string, in io.Reader, out io.Writer) error {
	if _, err := Verify(dir, nil); err != nil {
		return err
	}
	dir, err := filepath.Abs(dir)
	if err != nil {
		return err
	}
	// wrangler would also upload the functions and the commit message that it found where it runs.
	empty, err := os.MkdirTemp("", "agent-mail-share-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(empty) }()
	cmd := exec.CommandContext(ctx, "wrangler", "pages", "deploy", dir, "--project-name="+project)
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = empty, in, out, out
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("wrangler failed (%w); see what it printed, and check 'wrangler whoami'", err)
	}
	return nil
}
