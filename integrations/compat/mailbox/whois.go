package mailbox

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"agentmail/daemon/api"
	"agentmail/daemon/api/render"
)

// WhoisArgs are those of whois.
type WhoisArgs struct {
	In
	Agent   string `json:"agent_name" is:"required"`
	Commits *bool  `json:"include_recent_commits"`
	Limit   int    `json:"commit_limit"`
}

// Whois is a profile, with what has lately been committed where the agent works.
type Whois struct {
	Agent
	Commits []Commit `json:"recent_commits"`
	// Note says why there are no commits, if they could not be read.
	Note string `json:"note,omitzero"`
}

// A Commit is one of a repository's.
type Commit struct {
	SHA      string `json:"hexsha"`
	Authored string `json:"authored_ts"`
	Author   string `json:"author"`
	Summary  string `json:"summary"`
}

// Whois is whois.
func (c Client) Whois(ctx context.Context, a WhoisArgs) (Whois, error) {
	s, err := c.asNobody(ctx, a.In)
	if err != nil && a.Project != "" {
		return Whois{}, err
	}
	list, err := ask(s, api.ListAgents, api.ListAgentsRequest{Project: s.project(), Name: a.Agent})
	if err != nil {
		return Whois{}, err
	}
	who := Whois{Agent: AgentOf(list.Agents[0]), Commits: []Commit{}}
	if a.Commits != nil && !*a.Commits {
		return who, nil
	}
	site := s.site
	if site.Place.Project != who.Project {
		site, _ = c.Site(ctx, who.Project) // the person has none, and so no commits
	}
	if site.Opaque || who.Project == "" {
		who.Note = string(api.LocalOnly) + ": the project's files are not on the server's machine, so no commits were read"
	} else if who.Commits, err = recentCommits(ctx, site.Place.Checkout, min(cmp.Or(a.Limit, 5), 50)); err != nil {
		who.Note = "git shows no commits in the project"
	}
	return who, nil
}

func recentCommits(ctx context.Context, checkout string, limit int) ([]Commit, error) {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	git := exec.CommandContext(ctx, "git", "-C", checkout, "log", "--no-show-signature", "-n", strconv.Itoa(limit), "--format=%H%x00%aI%x00%an%x00%s")
	// A repository above the checkout, such as one of dotfiles, is not the project's.
	git.Env = append(os.Environ(), "GIT_CEILING_DIRECTORIES="+filepath.Dir(checkout))
	out, err := git.Output()
	commits := []Commit{}
	for line := range strings.Lines(string(out)) {
		if field := strings.SplitN(line, "\x00", 4); len(field) == 4 {
			commits = append(commits, Commit{field[0], field[1], render.Shorten(field[2], 80), render.Shorten(field[3], 200)})
		}
	}
	return commits, err
}
