package daemonctl

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"agentmail/cmd/internal/cli/cmdutil"
)

func logsCommand(env *cmdutil.Env) *cobra.Command {
	var follow bool
	var count uint16
	cmd := &cobra.Command{
		Use: "logs", Short: "Print the end of the daemon's log", Example: "  agent-mail logs --follow", Args: cmdutil.NoArguments,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := cmdutil.OnDaemonsMachine(cmd); err != nil {
				return err
			}
			if follow && env.JSON {
				return cmdutil.UsageError(cmd, "--follow prints the log as it is, so it cannot go with --json")
			}
			paths, err := cmdutil.Locate()
			if err != nil {
				return err
			}
			log, err := os.ReadFile(paths.Log)
			if err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
			lines := []string{}
			for line := range strings.Lines(string(log)) {
				lines = append(lines, strings.TrimSuffix(line, "\n"))
			}
			lines = lines[max(0, len(lines)-int(count)):]
			text := strings.Join(lines, "\n")
			if err != nil && !follow {
				text = "no log file yet"
			}
			if err := env.Print(logTail{paths.Log, lines}, text); err != nil || !follow {
				return err
			}
			return followLog(env.Out, paths.Log, int64(len(log)))
		},
	}
	cmd.Flags().BoolVarP(&follow, "follow", "f", false, "go on printing new lines")
	cmd.Flags().Uint16VarP(&count, "lines", "n", 50, "how many lines to start with")
	env.JSONFlag(cmd)
	return cmd
}

type logTail struct {
	Path  string   `json:"path"`
	Lines []string `json:"lines"`
}

// followLog prints what is added to a log, across rotations, until interrupted.
func followLog(out io.Writer, path string, offset int64) error {
	last, _ := os.Stat(path)
	for ; ; time.Sleep(200 * time.Millisecond) {
		f, err := os.Open(path)
		if err != nil {
			continue // it is being rotated, or not yet written
		}
		if info, err := f.Stat(); err == nil {
			if !os.SameFile(last, info) || info.Size() < offset {
				offset = 0
			}
			last = info
		}
		n, err := io.Copy(out, io.NewSectionReader(f, offset, 1<<40))
		if err = errors.Join(err, f.Close()); err != nil {
			return err
		}
		offset += n
	}
}
