package daemon

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"gopkg.in/natefinch/lumberjack.v2"

	"agentmail/configs"
	"agentmail/daemon/api"
)

const (
	startPatience = 15 * time.Second
	stopPatience  = 5 * time.Second
)

// OpenLog returns the daemon's log, which keeps three older files of 5 MB.
func OpenLog(paths configs.Paths) (io.WriteCloser, error) {
	// The library would make the directory readable by everyone.
	err := os.MkdirAll(filepath.Dir(paths.Log), 0o700)
	return &lumberjack.Logger{Filename: paths.Log, MaxSize: 5, MaxBackups: 3}, err
}

// StartDetached runs command, which must call [Run], in a session of its own,
// and returns once a daemon is listening.
func StartDetached(ctx context.Context, paths configs.Paths, command ...string) error {
	if err := os.MkdirAll(filepath.Dir(paths.Log), 0o700); err != nil {
		return err
	}
	crashes, err := os.OpenFile(paths.Log, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer crashes.Close()

	cmd := exec.Command(command[0], command[1:]...)
	cmd.Dir, cmd.Stderr, cmd.SysProcAttr = "/", crashes, &syscall.SysProcAttr{Setsid: true}
	cmd.Env = slices.Concat(os.Environ(), configs.Locations(os.Getenv), configs.Inherited(os.Getenv))
	if err := cmd.Start(); err != nil {
		return err
	}
	ctx, giveUp := context.WithCancel(ctx)
	defer giveUp()
	go func() {
		_ = cmd.Wait() // its log says why
		if _, rival, _ := Holder(paths.Lock); !rival {
			giveUp()
		}
	}()
	return AwaitListening(ctx, paths)
}

// AwaitListening returns once a daemon accepts connections.
func AwaitListening(ctx context.Context, paths configs.Paths) error {
	listening := until(ctx, startPatience, func() bool {
		conn, err := net.Dial("unix", paths.Socket)
		return err == nil && conn.Close() == nil
	})
	if !listening {
		return errors.New("the daemon did not start; 'agent-mail logs' says why")
	}
	return nil
}

// Stop ends the daemon that holds the lock, if one does, and signals nothing else.
func Stop(ctx context.Context, paths configs.Paths) error {
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		pid, running, err := Holder(paths.Lock)
		if err != nil || !running {
			return err
		}
		if pid <= 0 {
			return errors.New("the daemon runs in another pid namespace; stop it from there")
		}
		if err := syscall.Kill(pid, signal); err != nil && !errors.Is(err, syscall.ESRCH) {
			return fmt.Errorf("cannot stop the daemon (pid %d): %w", pid, err)
		}
		gone := until(ctx, stopPatience, func() bool {
			holder, _, _ := Holder(paths.Lock)
			return holder != pid
		})
		if gone || ctx.Err() != nil {
			return ctx.Err()
		}
	}
	return errors.New("the daemon outlived SIGKILL; its disk may have hung")
}

func until(ctx context.Context, patience time.Duration, done func() bool) bool {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for !done() {
		if ctx.Err() != nil {
			return false
		}
		api.Pause(ctx, 10*time.Millisecond)
	}
	return true
}
