package claude

import (
	"os"

	"github.com/tidwall/gjson"
)

// SessionDir follows EnterWorktree and ExitWorktree. A hook's cwd does too, but
// it also follows the shell's cd and a subagent's worktree, which this does not.
func (Harness) SessionDir(profileFile string) string {
	record, _ := os.ReadFile(profileFile) // with none, the session is taken to be where it began
	return gjson.GetBytes(record, "cwd").Str
}
