package claude

import (
	"context"
	"path/filepath"

	"agentmail/integrations/harness"
)

// Diagnose finds the setting that switches every hook off, in the first file that has it.
func (Harness) Diagnose(_ context.Context, exam harness.Examination) []harness.Finding {
	for _, file := range []string{
		filepath.Join(exam.Dir, ".claude", "settings.local.json"),
		filepath.Join(exam.Dir, ".claude", "settings.json"),
		filepath.Join(configFolder(exam.Getenv), "settings.json"),
	} {
		switch off := harness.ReadConfig(file).Get("disableAllHooks"); {
		case off.Bool():
			return []harness.Finding{harness.Failed("enabled", "remove disableAllHooks from "+file, "hooks are switched off")}
		case off.Exists():
			return nil
		}
	}
	return nil
}
