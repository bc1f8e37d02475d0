package configs_test

import (
	"strings"
	"testing"

	"agentmail/configs"
)

func TestSharedProjectsNarrowsWhatCrosses(t *testing.T) {
	repositories := []string{"github.com/acme/app", "github.com/acme/secret", "gitlab.com/me/lib", "notes"}
	for setting, want := range map[string]string{
		"":                                     "app secret lib notes",
		"App, notes":                           "app notes",
		"github.com/acme/*":                    "app secret",
		"github.com/, !secret":                 "app",
		"!github.com/acme":                     "lib notes",
		"!acme/secret.git":                     "app lib notes",
		"!git@github.com:Acme/secret.git":      "app lib notes",
		"https://me@gitlab.com:443/me/lib.git": "lib",
		"!~/src/secret/":                       "app lib notes",
		"acme":                                 "",
		"!acme":                                "lib notes",
		"!*":                                   "",
		"! secret":                             "app lib notes",
		"!SECRET\n!lib,":                       "app notes",
		"!secret/**":                           "app lib notes",
		"!**/secret":                           "app lib notes",
		"!./secret":                            "app lib notes",
		"!https://www.github.com/acme/secret/tree/main": "app lib notes",
	} {
		s := configs.Defaults()
		if err := s.Set("shared_projects", setting); err != nil {
			t.Errorf("%q: %v", setting, err)
		}
		var shared []string
		for _, repository := range repositories {
			if s.Shares(repository) {
				shared = append(shared, repository[strings.LastIndex(repository, "/")+1:])
			}
		}
		if got := strings.Join(shared, " "); got != want {
			t.Errorf("%q shares %q, want %q", setting, got, want)
		}
	}
}

func TestSharedProjectsInDoubtShareNothing(t *testing.T) {
	for line, cause := range map[string]string{
		`shared_projects = "!my project"`:   "space",
		`shared_projects = "*, not secret"`: "commas",
		`shared_projects = "!"`:             "names no project",
		`shared_projects = "!."`:            "names no project",
		`shared_projects = []`:              "names no project",
		`shared_projects = ","`:             "lists nothing",
		`shared_projects = "!!secret"`:      "one !",
		`shared_projects = "*, secret!"`:    "one !",
		`shared_projects = "*, -secret"`:    "one !",
		`shared_projects = "!a;!b"`:         "one !",
		`shared_projects = "!a|b"`:          "'|'",
		`shared_projects = "!'secret'"`:     "commas",
		`shared_projects = "app, [wrong"`:   "brackets",
		`shared_projects = "~/work/*"`:      "not by folder",
		`shared_project = "!secret"`:        "unknown setting",
		"shared_projects = '!caf\xe9'":      "not UTF-8",
	} {
		loaded, err := load(t, line)
		if err != nil || loaded.Settings.Shares("github.com/acme/app") {
			t.Errorf("%s gives %q and %v", line, loaded.Settings.SharedProjects, err)
		}
		mentions(t, loaded.Warnings, "line 1", "no project is shared", cause)
	}
	if loaded, _ := load(t, `shared_projects = "!secret`); loaded.Settings.Shares("github.com/acme/app") {
		t.Error("a file that cannot be read shares a project")
	}
}

func TestTheServerIsShownWithoutItsCredentials(t *testing.T) {
	s := configs.Defaults()
	if err := s.Set("nats_url", "me:hunter2@one:4222, tls://hunter2@two"); err != nil || s.NATSServer() != "nats://one:4222,tls://two" {
		t.Errorf("it is shown as %q: %v", s.NATSServer(), err)
	}
	t.Setenv("AGENT_MAIL_NATS_URL", "http://me:hunter2@one")
	if _, err := configs.Load(t.TempDir() + "/none"); err == nil || strings.Contains(err.Error(), "hunter2") || !strings.Contains(err.Error(), "nats://") {
		t.Errorf("a bad URL gives: %v", err)
	}
}
