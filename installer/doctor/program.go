package doctor

import (
	"context"
	"debug/buildinfo"
	"errors"
	"fmt"
	"os/exec"
	"runtime/debug"
)

// checkProgram makes sure, without running it, that a program is a build of ours.
func checkProgram(program string) error {
	path, err := exec.LookPath(program)
	if err != nil {
		return fmt.Errorf("%q is missing or cannot be run", program)
	}
	theirs, err := buildinfo.ReadFile(path)
	if ours, known := debug.ReadBuildInfo(); err != nil || !known || theirs.Path != ours.Path {
		return fmt.Errorf("%s is not our binary, so it was not run", path)
	}
	return nil
}

// killedAtLaunch reports whether the system ends a program before it can do anything. macOS does
// that to a binary that was written over an older one, and a hook would not say so.
func killedAtLaunch(ctx context.Context, program string) bool {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	ended, ok := errors.AsType[*exec.ExitError](exec.CommandContext(ctx, program, "version").Run())
	return ok && !ended.Exited() && ctx.Err() == nil
}
