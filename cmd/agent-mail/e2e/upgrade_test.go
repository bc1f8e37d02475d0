package e2e

import (
	"compress/gzip"
	"io"
	"os"
	"path/filepath"
	"testing"
)

// A status line exits long before a large store is backed up, and used to start again each time.
func TestAHookLeavesAMigrationToAProcessThatOutlivesIt(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	packed, err := os.Open("../../../daemon/internal/engine/testdata/format1.db.gz")
	check(t, err)
	defer packed.Close()
	unpacked, err := gzip.NewReader(packed)
	check(t, err)
	released, err := io.ReadAll(unpacked)
	check(t, err)
	database := u.locations().Database
	check(t, os.MkdirAll(filepath.Dir(database), 0o700))
	check(t, os.WriteFile(database, released, 0o600))
	u.onStore("INSERT INTO blobs VALUES ('large', randomblob(60000000))")

	u.run("status-line", "--summary")
	eventually(t, "the store is migrated", func() bool { return u.countInStore("pragma_user_version WHERE user_version > 1") == 1 })
	left, err := os.ReadDir(database + ".backups")
	check(t, err)
	wantSame(t, "what is among the backups", len(left), 1)
	wantIn(t, left[0].Name(), "before-format")
}
