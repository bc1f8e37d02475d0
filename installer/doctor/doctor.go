// Package doctor proves that mail reaches each harness, by running what its
// files really say, and names the fix for whatever does not work. It imports
// installer, integrations and the leaves, and knows no harness by name.
package doctor

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"agentmail/configs"
	"agentmail/daemon/api"
	"agentmail/daemon/api/render"
	"agentmail/installer"
	"agentmail/installer/service"
	"agentmail/integrations/harness"
)

// patience bounds each check that runs a program.
const patience = 20 * time.Second

const reinstall = "run 'agent-mail install'"

// A Doctor examines one user's set-up.
type Doctor struct {
	Version string
	Paths   configs.Paths
	Service service.Service
	// Store answers with or without the daemon, and Daemon only with it.
	Store, Daemon api.Service
	// ExamineData checks what the store holds. It is nil if that is elsewhere.
	ExamineData func(context.Context) ([]api.StoreCheck, error)
	// Remote is the daemon's URL, if it is elsewhere.
	Remote string
	// Running is true if a daemon holds the store's lock.
	Running bool
	// Dir is the directory that the user works in.
	Dir string
	// CommitGuard is the state of the guard in Dir's repository, if there is one.
	CommitGuard installer.State
	// Project is one to report on, if it is set.
	Project api.ProjectRef
	// Verbose adds where our files are, and the settings that the user chose.
	Verbose bool
	// TestAlert has the daemon send an alert.
	TestAlert bool
}

// A Patient is a harness, with the installer that would set it up.
type Patient struct {
	Harness harness.Harness
	installer.Installer
}

// A Report is every finding, ours first and then each harness's.
type Report struct {
	Healthy bool    `json:"healthy"`
	Groups  []Group `json:"groups"`
}

// A Group is the findings about one harness, or about agent-mail itself.
type Group struct {
	Name     string            `json:"name"`
	Title    string            `json:"title"`
	Findings []harness.Finding `json:"findings"`
}

// Examine runs every check. It changes no file of a harness's, and no mail.
func (d Doctor) Examine(ctx context.Context, patients []Patient) Report {
	own, agents := d.examineSelf(ctx, patients)
	groups := make([]Group, 1+len(patients))
	groups[0] = Group{harness.ServerName, harness.ServerName + " " + d.Version, own}
	var examined sync.WaitGroup
	for i, p := range patients {
		traits := p.Harness.Traits()
		sessions := slices.DeleteFunc(slices.Clone(agents), func(a api.Agent) bool { return render.SessionOf(a).Harness != traits.Name })
		examined.Go(func() { groups[1+i] = Group{traits.Name, traits.Title, d.examineHarness(ctx, p, sessions)} })
	}
	examined.Wait()
	groups = append(groups, d.sessionBus(ctx, patients)...)
	if d.ExamineData != nil {
		if findings := d.data(ctx); findings != nil {
			groups = slices.Insert(groups, 1, Group{"data", "Stored data", findings})
		}
	}
	if d.Project != (api.ProjectRef{}) {
		groups = append(groups, Group{"project", "Project", d.project(ctx)})
	}
	if d.Verbose {
		groups = append(groups, Group{"details", "Details", d.details()})
	}
	report := Report{Groups: groups}
	report.Healthy = report.failures() == 0
	return report
}

func (r Report) failures() (count int) {
	for _, group := range r.Groups {
		for _, finding := range group.Findings {
			if finding.Level == harness.Fail {
				count++
			}
		}
	}
	return count
}

// Text is the report for a person.
func (r Report) Text() string {
	var b strings.Builder
	for _, group := range r.Groups {
		fmt.Fprintln(&b, group.Title)
		for _, f := range group.Findings {
			level := string(f.Level)
			if f.Level == harness.Fail {
				level = "FAIL"
			}
			fmt.Fprintf(&b, "  %-4s  %s: %s\n", level, f.Check, render.Line(f.Detail))
			if f.Fix != "" {
				fmt.Fprintf(&b, "        fix: %s\n", render.Line(f.Fix))
			}
		}
	}
	if r.Healthy {
		return b.String() + "No check failed."
	}
	return b.String() + render.Count(r.failures(), "check") + " failed."
}
