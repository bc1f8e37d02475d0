package store_test

import (
	"bufio"
	"bytes"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"agentmail/daemon/api"
	"agentmail/daemon/internal/store"
)

// holdVariable makes the test binary another process that has the store open.
const holdVariable = "STORE_TEST_HOLD"

func TestMain(m *testing.M) {
	path := os.Getenv(holdVariable)
	if path == "" {
		m.Run()
		return
	}
	// It writes once for each line of its input, and answers with the outcome.
	s := store.New(path, time.Now)
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		fmt.Println(write(s))
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, path string) *store.Store {
	s := store.New(path, time.Now)
	t.Cleanup(func() { check(t, s.Close()) })
	return s
}

func newPath(t *testing.T) string { return filepath.Join(t.TempDir(), "mail.db") }

func emit(tx *store.Tx) error {
	tx.Emit(api.AgentChanged, store.About{})
	return nil
}

func write(s *store.Store) error { return s.Update(context.Background(), emit) }

func wantWrites(t *testing.T, s *store.Store, want int) {
	t.Helper()
	var got int
	check(t, s.View(t.Context(), func(tx *store.Tx) error {
		got = store.Value[int](tx, "SELECT count(*) FROM events")
		return nil
	}))
	if got != want {
		t.Fatalf("the store holds %d writes, want %d", got, want)
	}
}

func runSQL(t *testing.T, path, script string) {
	t.Helper()
	db, err := sql.Open("sqlite", path)
	check(t, err)
	_, err = db.Exec(script)
	check(t, errors.Join(err, db.Close()))
}

// wantRefused checks that reads and writes fail, and change no byte of the file.
func wantRefused(t *testing.T, s *store.Store, path string, code api.Code, advice string) {
	t.Helper()
	before, err := os.ReadFile(path)
	check(t, err)
	for _, err := range []error{write(s), s.View(t.Context(), func(*store.Tx) error { return nil })} {
		if !api.Is(err, code) || !strings.Contains(err.Error(), advice) || !strings.Contains(err.Error(), path) {
			t.Errorf("got %v, want %s with the path and %q", err, code, advice)
		}
	}
	check(t, s.Close()) // which moves whatever is in the journal into the file
	after, err := os.ReadFile(path)
	check(t, err)
	if !bytes.Equal(before, after) {
		t.Error("the file has changed")
	}
}

func TestVersionCountsTheMigrations(t *testing.T) {
	names, err := filepath.Glob("migrations/*.sql")
	check(t, err)
	if len(names) != store.Version {
		t.Errorf("Version is %d, and the migrations are %q", store.Version, names)
	}
	for i, name := range names {
		if number := fmt.Sprintf("%03d_", i+1); !strings.HasPrefix(filepath.Base(name), number) {
			t.Errorf("%s should start with %s", name, number)
		}
	}
}

func TestNewerFormatIsRefusedAndUntouched(t *testing.T) {
	for name, inUse := range map[string]bool{"on opening": false, "while in use": true} {
		t.Run(name, func(t *testing.T) {
			path := newPath(t)
			s := open(t, path)
			check(t, write(s))
			if !inUse {
				check(t, s.Close())
			}
			runSQL(t, path, fmt.Sprintf("PRAGMA user_version = %d; PRAGMA wal_checkpoint(TRUNCATE)", store.Version+1))
			wantRefused(t, s, path, api.StoreTooNew, "upgrade")
		})
	}
}

func TestAnotherProgramsDatabaseIsRefusedAndUntouched(t *testing.T) {
	for _, version := range []int{0, -1, store.Version, store.Version + 1} {
		t.Run(fmt.Sprint("user_version ", version), func(t *testing.T) {
			path := newPath(t)
			runSQL(t, path, fmt.Sprintf("CREATE TABLE events (x); PRAGMA user_version = %d", version))
			wantRefused(t, open(t, path), path, api.StoreUnavailable, "another program")
		})
	}
}

func TestCorruptFileIsRefusedAndUntouched(t *testing.T) {
	for name, spoil := range map[string]func([]byte) []byte{
		"not a database": func([]byte) []byte { return bytes.Repeat([]byte("some notes\n"), 500) },
		"cut short":      func(data []byte) []byte { return data[:5000] },
	} {
		t.Run(name, func(t *testing.T) {
			path := newPath(t)
			s := open(t, path)
			check(t, errors.Join(write(s), s.Close()))
			data, err := os.ReadFile(path)
			check(t, err)
			check(t, os.WriteFile(path, spoil(data), 0o600))
			wantRefused(t, s, path, api.StoreUnavailable, "damaged")
		})
	}
}

func TestFolderThatCannotBeMadeIsAnError(t *testing.T) {
	file := newPath(t)
	check(t, os.WriteFile(file, nil, 0o600))
	if err := write(open(t, filepath.Join(file, "mail.db"))); !api.Is(err, api.StoreUnavailable) {
		t.Errorf("got %v", err)
	}
}

func TestDeletedFileIsNoticed(t *testing.T) {
	for name, remove := range map[string]func(string) error{
		"with its directory": func(path string) error { return os.RemoveAll(filepath.Dir(path)) },
		"but not its log":    os.Remove,
	} {
		t.Run(name, func(t *testing.T) {
			path := newPath(t)
			writeElsewhere := anotherProcess(t, path)
			s := open(t, path)
			writeElsewhere()
			check(t, write(s))

			check(t, remove(path))
			check(t, write(s))
			writeElsewhere()
			wantWrites(t, s, 2)
			check(t, s.Close())
			wantWrites(t, s, 2)
		})
	}
}

func TestAWriteIsAcknowledgedOnlyIfItOutlastsWhatHappenedDuringIt(t *testing.T) {
	for suffix, want := range map[string]int{"-wal": 2, "-shm": 2, "": 0} {
		t.Run("without mail.db"+suffix, func(t *testing.T) {
			path := newPath(t)
			s := open(t, path)
			check(t, write(s))
			err := s.Update(t.Context(), func(tx *store.Tx) error { return errors.Join(emit(tx), os.Remove(path+suffix)) })
			if (err == nil) != (want > 0) {
				t.Errorf("the write was answered %v", err)
			}
			anotherProcess(t, path)()
			wantWrites(t, s, want+1)
		})
	}
}

func TestAFileThatAnotherConnectionShrinksIsNotDamaged(t *testing.T) {
	path := newPath(t)
	bystander, s := open(t, path), open(t, path)
	run := func(statement string) {
		check(t, s.Update(t.Context(), func(tx *store.Tx) error { tx.Exec(statement); return nil }))
	}
	const zeros = "INSERT INTO blobs VALUES ('a', zeroblob(1000000))"
	run(zeros)
	check(t, errors.Join(s.Shrink(t.Context()), write(bystander)))
	run("DELETE FROM blobs")
	check(t, s.Shrink(t.Context()))
	run(zeros)
	check(t, write(bystander))
	wantWrites(t, bystander, 2)
}

// anotherProcess returns a function that writes from a process of its own,
// since SQLite's file locks do not count within one.
func anotherProcess(t *testing.T, path string) func() {
	self, err := os.Executable()
	check(t, err)
	child := exec.Command(self)
	child.Env = []string{holdVariable + "=" + path, "GORACE=atexit_sleep_ms=0"}
	in, err := child.StdinPipe()
	check(t, err)
	out, err := child.StdoutPipe()
	check(t, err)
	check(t, child.Start())
	t.Cleanup(func() { check(t, errors.Join(in.Close(), child.Wait())) })
	answers := bufio.NewScanner(out)
	return func() {
		t.Helper()
		_, err := io.WriteString(in, "\n")
		check(t, err)
		if answers.Scan(); answers.Text() != "<nil>" {
			t.Fatalf("the other process says %q", answers.Text())
		}
	}
}

func TestFilesArePrivateWhateverTheirPathHolds(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "my mail?mode=ro#1 %41")
	path := filepath.Join(dir, "a?b.db")
	check(t, write(open(t, path)))
	for name, want := range map[string]os.FileMode{dir: 0o700, path: 0o600, path + "-wal": 0o600, path + "-shm": 0o600} {
		info, err := os.Stat(name)
		check(t, err)
		if info.Mode().Perm() != want {
			t.Errorf("%s has mode %o, want %o", name, info.Mode().Perm(), want)
		}
	}
}

func TestUpdateWaitsForTheDiskEvenAfterBookkeeping(t *testing.T) {
	s := open(t, newPath(t))
	check(t, s.View(t.Context(), emit))
	check(t, s.Update(t.Context(), func(tx *store.Tx) error {
		const full = 2
		if journal, sync := store.Value[string](tx, "PRAGMA journal_mode"), store.Value[int](tx, "PRAGMA synchronous"); journal != "wal" || sync != full {
			t.Errorf("journal_mode is %s and synchronous is %d", journal, sync)
		}
		return nil
	}))
	wantWrites(t, s, 1)
}

func TestFailedTransactionLeavesNothing(t *testing.T) {
	s := open(t, newPath(t))
	refusal := errors.New("no")
	if err := s.Update(t.Context(), func(tx *store.Tx) error { return errors.Join(emit(tx), refusal) }); !errors.Is(err, refusal) {
		t.Errorf("the function's error became %v", err)
	}
	err := s.Update(t.Context(), func(tx *store.Tx) error {
		defer tx.Exec("DELETE FROM nowhere")
		return emit(tx)
	})
	if !api.Is(err, api.Internal) {
		t.Errorf("a failed query became %v", err)
	}
	check(t, write(s))
	wantWrites(t, s, 1)
}
