package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"agentmail/configs"
	"agentmail/installer"
)

// aliasNames are what MCP Agent Mail's users type.
func aliasNames() []string { return []string{"am", "mcp-agent-mail"} }

// unalias returns the arguments to run. It also puts the binary's own path in
// place of an alias's, so that no harness or service comes to depend on one.
// Under MCP Agent Mail's names, and only then, that tool's variables count.
func unalias(argv []string) []string {
	name := filepath.Base(argv[0])
	isAlias := slices.Contains(aliasNames(), name)
	if isAlias || (len(argv) > 1 && argv[1] == "serve-http") {
		configs.UseMailboxVariables()
	}
	if !isAlias {
		return argv[1:]
	}
	link, _ := exec.LookPath(argv[0])
	if to, err := os.Readlink(link); err == nil {
		if argv[0] = to; !filepath.IsAbs(to) {
			argv[0] = filepath.Dir(link) + "/" + to // Join would drop a leading ./
		}
	}
	if name == "am" && len(argv) == 1 {
		return []string{"start"}
	}
	return argv[1:]
}

func linkAliases(in installer.Installer, report *setupReport) {
	for _, name := range aliasNames() {
		switch path, err := in.Link(name); {
		case errors.Is(err, fs.ErrExist):
			report.other("Alias: "+path+" is something else, and was left", "")
		case err != nil:
			report.fail(fmt.Errorf("cannot link %s (%w); put the binary in a directory of yours, or make the link by hand", path, err))
		default:
			report.other("Alias: "+path+" runs agent-mail", "")
		}
	}
}

func (o *setupOptions) unlinkAliases(report *setupReport) error {
	in, _, err := o.installer()
	if err != nil {
		return err
	}
	removed, err := in.Unlink()
	for _, path := range removed {
		report.other("Alias: removed "+path, "")
	}
	return err
}
