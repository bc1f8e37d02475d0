//go:build stress

package e2e

import (
	"flag"
	"testing"
)

var (
	stressSeed  = flag.Uint64("seed", 1, "fixes who is killed, and when")
	stressSends = flag.Int("sends", 100_000, "how many messages are sent amid crashes")
)

func TestStressI7WritersAmidCrashes(t *testing.T) {
	writeAmidCrashes(t, ordeal{seed: *stressSeed, sends: *stressSends, killOneIn: 100, uptime: 2000})
}

func TestStressEveryDestroyerInEveryHarness(t *testing.T) { destroyAndRecover(t, 1) }
