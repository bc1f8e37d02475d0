package harness

import (
	"cmp"
	"path/filepath"
	"strings"
)

// A TrustRule is an entry of trustedFolders.json, which Gemini defined and Qwen Code kept.
type TrustRule struct {
	// Written is the entry's path, and Folder the real one that it covers.
	Written, Folder string
	Trusts          bool
}

// TrustRulesFor returns the rules in file that cover dir. Harnesses differ on which of them wins.
func TrustRulesFor(dir, file string) (rules []TrustRule) {
	for path, level := range ReadConfig(file).Map() {
		covered := path
		if level.Str == "TRUST_PARENT" {
			covered = filepath.Dir(path)
		}
		covered = resolved(covered)
		if below, err := filepath.Rel(covered, resolved(dir)); err == nil && filepath.IsLocal(below) {
			rules = append(rules, TrustRule{path, covered, strings.HasPrefix(level.Str, "TRUST_")})
		}
	}
	return rules
}

func resolved(path string) string {
	target, _ := filepath.EvalSymlinks(path)
	return cmp.Or(target, path)
}
