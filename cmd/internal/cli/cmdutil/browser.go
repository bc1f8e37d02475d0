package cmdutil

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"syscall"
	"time"
)

// OpenBrowser asks the user's browser to show a page. Some openers return at
// once and others are the browser itself, so only an early failure is one.
func OpenBrowser(url string) error {
	opener := []string{"xdg-open"}
	if chosen, _, _ := strings.Cut(os.Getenv("BROWSER"), ":"); strings.TrimSpace(chosen) != "" {
		opener = strings.Fields(strings.ReplaceAll(chosen, "%s", ""))
	} else if runtime.GOOS == "darwin" {
		opener = []string{"open"}
	}
	cmd := exec.Command(opener[0], append(opener[1:], url)...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // our Ctrl-C must not close it
	err := cmd.Start()
	if err == nil {
		ended := make(chan error, 1)
		go func() { ended <- cmd.Wait() }()
		select {
		case err = <-ended:
		case <-time.After(time.Second):
		}
	}
	if err != nil {
		return fmt.Errorf("cannot open a browser with %s (%w)", opener[0], err)
	}
	return nil
}
