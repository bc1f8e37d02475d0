package hook

import (
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"agentmail/cmd/internal/cli/cmdutil"
	"agentmail/configs"
	"agentmail/daemon/local"
)

// pulses is empty if the store is elsewhere, where no lock of ours would show.
func pulses(env *cmdutil.Env) local.Pulses {
	if env.Client.URL != "" {
		return ""
	}
	return local.Pulses(env.Client.Paths.Pulses())
}

// vouch has an MCP server show that its host runs, and itself too if it may be the whole of its session.
// A host can close its server and go on, so the last server to stop leaves a small process in its place.
func vouch(folder local.Pulses, forItself bool) (stop func()) {
	host, self := local.Host(os.Getppid()), local.Process{}
	if forItself {
		self, _ = local.Find(os.Getpid())
	}
	own, hosts := folder.Hold(self), folder.Hold(host)
	return func() {
		own.Release()
		defer hosts.Release()
		if exe, err := os.Executable(); err == nil && hosts.IsLast() && local.Check(host) == local.Alive {
			successor := exec.Command(exe, "hooks", "pulse", strconv.Itoa(host.PID))
			successor.Dir, successor.SysProcAttr = "/", &syscall.SysProcAttr{Setsid: true}
			successor.Env = append(os.Environ(), configs.Locations(os.Getenv)...)
			if ready, err := successor.StdoutPipe(); err == nil && successor.Start() == nil {
				_, _ = ready.Read(make([]byte, 1)) // it has the lock, or has given up
			}
		}
	}
}

// PulseCommand is that small process.
func PulseCommand(env *cmdutil.Env) *cobra.Command {
	return &cobra.Command{
		Use: "pulse PID", Short: "Show other pid namespaces that a harness runs, for as long as it does", Hidden: true,
		Example: cmdutil.Example("hooks pulse 42"), Args: cmdutil.Arguments(1, 1),
		RunE: func(_ *cobra.Command, args []string) error {
			pid, _ := strconv.Atoi(args[0])
			host, running := local.Find(pid)
			if _, err := env.Connect(); err != nil || !running {
				return err
			}
			defer pulses(env).Hold(host).Release()
			fmt.Fprintln(env.Out)
			for local.Check(host) == local.Alive {
				time.Sleep(time.Second / 2)
			}
			return nil
		},
	}
}
