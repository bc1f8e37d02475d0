package setup

import (
	"errors"
	"fmt"
	"io/fs"

	"agentmail/installer"
)

func linkAliases(names []string, in installer.Installer, report *setupReport) {
	for _, name := range names {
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
