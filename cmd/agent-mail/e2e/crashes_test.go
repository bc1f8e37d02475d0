package e2e

import (
	"fmt"
	"math/rand/v2"
	"net"
	"testing"

	"agentmail/daemon/api"
)

func TestI7WritersAmidCrashes(t *testing.T) {
	t.Parallel()
	writeAmidCrashes(t, ordeal{seed: 1, sends: 600, killOneIn: 16, uptime: 50})
}

// An ordeal says how much is sent and how often something is killed.
type ordeal struct {
	// seed fixes the choices, not the timing.
	seed  uint64
	sends int
	// One call in killOneIn is killed, and a daemon lives for up to about uptime sends.
	killOneIn, uptime int
}

// lastingPort is one that a daemon gets back after a crash: the kernel gives
// none this low to those who ask for any.
func lastingPort(t *testing.T) (port string) {
	eventually(t, "a port is free", func() bool {
		port = fmt.Sprint(20_000 + rand.IntN(10_000))
		listener, err := net.Listen("tcp", "127.0.0.1:"+port)
		return err == nil && listener.Close() == nil
	})
	return port
}

func (u *user) wantOneHolderEach() {
	u.t.Helper()
	holders := map[string]int64{}
	for _, k := range decode[api.ClaimList](u, "claims").Claims {
		path := k.Paths[0].Path
		if other, held := holders[path]; held {
			u.t.Errorf("claims %d and %d both hold %s", other, k.ID, path)
		}
		holders[path] = k.ID
	}
}

// wantNoClaimsOverlapped reads the whole history, of which commands show only the end.
func (u *user) wantNoClaimsOverlapped() {
	u.t.Helper()
	var overlaps string
	check(u.t, u.openStore().QueryRow(`SELECT coalesce(group_concat(id), '') FROM (
		SELECT k.id, ended_at, lead(created_at) OVER (PARTITION BY path ORDER BY k.id) AS next_at FROM claims k JOIN claim_paths ON claim_id = k.id
	) WHERE next_at < ended_at OR (next_at > 0 AND ended_at = 0)`).Scan(&overlaps))
	wantSame(u.t, "claims that were in force when the next on their path was granted", overlaps, "")
}
