package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"agentmail/daemon/api"
)

// peakMemory is the most that a running process has had resident, in bytes.
func peakMemory(t *testing.T, pid int) int {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	check(t, err)
	kib, err := strconv.Atoi(submatch(t, `VmHWM:\s+(\d+) kB`, string(status)))
	check(t, err)
	return kib << 10
}

// sendWithinMemory wants no process to grow by over three times the payload. The sender
// is an MCP server, which shares the commands' client and is still there to be measured.
func sendWithinMemory(t *testing.T, files int) {
	for _, way := range []string{"direct", "socket", "remote"} {
		t.Run(way, func(t *testing.T) {
			u, pids := newUser(t), map[string]int{}
			names := series(files, "%04d")
			for _, name := range names {
				check(t, os.WriteFile(filepath.Join(u.cwd, name), []byte(strings.Repeat(name, api.MaxAttachment/4)), 0o600))
			}
			u.run("agents", "register", "--id", "ana")
			sender := u
			if way != "direct" {
				pids["the daemon"] = u.childDaemon().Process.Pid
			}
			if way == "remote" {
				eventually(t, "it serves HTTP", func() bool { return u.site() != "" })
				sender = u.with("AGENT_MAIL_URL="+u.site(), "AGENT_MAIL_TOKEN="+u.run("token"))
			}
			server := sender.mcpProcess("--tools", "mailbox")
			pids["the sender"] = server.Process.Pid
			send := func(paths []string) {
				list, err := json.Marshal(paths)
				check(t, err)
				r := server.call("send_message", fmt.Sprintf(
					`{"project_key":%q,"sender_name":"ana","to":["ana"],"subject":"s","body_md":"b","attachment_paths":%s}`, u.cwd, list))
				wantSame(t, "the status after "+r.errs, r.status, 0)
			}
			send([]string{})
			before := map[string]int{}
			for who, pid := range pids {
				before[who] = peakMemory(t, pid)
			}
			send(names)
			for who, pid := range pids {
				if grown := peakMemory(t, pid) - before[who]; grown > 3*files*api.MaxAttachment {
					t.Errorf("%s grew by %d MiB for %d files of 10 MiB", who, grown>>20, files)
				}
			}
			last := names[files-1]
			wantSame(t, "the last file is whole", u.run("attachment", "2", last) == strings.Repeat(last, api.MaxAttachment/4), true)
		})
	}
}

func TestASendNeedsLittleMoreMemoryThanItsAttachments(t *testing.T) {
	t.Parallel()
	sendWithinMemory(t, 3)
}
