package e2e

import (
	"os"
	"testing"
)

// On Linux the name of a file is any bytes. A Mac refuses one that is not UTF-8.

func TestAProjectsFolderNeedNotBeUTF8(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.run("start")
	check(t, os.Mkdir(u.Path("caf\xe9"), 0o700))
	u.run("who", "--project", u.Path("caf\xe9"))
}

func TestAFileWhoseNameIsNotUTF8IsRecovered(t *testing.T) {
	resetCleanAndRecover(t, "odd\xff")
}
