package cmdutil

import (
	"errors"
	"fmt"
)

// ErrReported fails a command that has already said why.
var ErrReported = errors.New("already reported")

// An ExitStatus ends the program with that status, and no message.
type ExitStatus int

func (s ExitStatus) Error() string { return fmt.Sprint("exit status ", int(s)) }

// NeverFails annotates the commands that a harness runs for its own sake.
const NeverFails = "never-fails"
