package store

import (
	"encoding/binary"
	"errors"
	"io/fs"
	"os"
	"sync"

	"golang.org/x/sys/unix"
)

// Processes share a database through two more files: its journal, and the journal's
// index, which has the locks. SQLite finds both by name and never looks again. If one
// process had the old ones and another had new ones, each would undo the other's writes.
// So a newcomer waits until those who have the old ones have let go, as inspect has them do.

// files are the three as they were at some moment. One that was missing is nil.
type files struct{ db, wal, shm fs.FileInfo }

func filesAt(path string) files { return files{stat(path), stat(path + "-wal"), stat(path + "-shm")} }

func stat(path string) fs.FileInfo {
	info, _ := os.Stat(path) // one that cannot be seen is as good as missing
	return info
}

func sameFile(a, b fs.FileInfo) bool { return (a == nil && b == nil) || os.SameFile(a, b) }

func untouched(was, now fs.FileInfo) bool {
	return os.SameFile(was, now) && was.Size() == now.Size() && was.ModTime().Equal(now.ModTime())
}

func shrunk(was, now fs.FileInfo) bool { return was != nil && now != nil && now.Size() < was.Size() }

func (f files) sameAs(now files) bool {
	return sameFile(f.db, now.db) && sameFile(f.wal, now.wal) && sameFile(f.shm, now.shm)
}

var errHeld = errors.New("its files were deleted or replaced, and another process still has the old ones open")

// held has the files of every connection in this process, whose own locks the kernel does not report to it.
var held struct {
	sync.Mutex
	by map[*files]bool
}

// hold registers a connection that is about to be made, or fails with errHeld.
// It also reports whether the database may be shorter than it should be.
func hold(path string) (f *files, suspect bool, err error) {
	held.Lock()
	defer held.Unlock()
	now, first := filesAt(path), true
	if now.db == nil {
		return nil, false, fault{errHeld} // it went just now, and the next try makes another
	}
	for other := range held.by {
		switch {
		case os.SameFile(other.db, now.db):
			if other.wal != nil && (!other.sameAs(now) || now.db.Size() == 0) {
				return nil, false, fault{errHeld}
			}
			first, suspect = false, suspect || !untouched(other.db, now.db)
		case os.SameFile(other.shm, now.shm):
			return nil, false, fault{errHeld}
		}
	}
	// Only the first may open the files itself: to close one drops all of this process's locks on it.
	if first {
		inUse, length := probe(path)
		// SQLite would delete the journal of an empty database.
		if inUse && (now.wal == nil || now.shm == nil || now.db.Size() == 0) {
			return nil, false, fault{errHeld}
		}
		if !inUse && now.shm != nil {
			if anothers, _ := probe(path + "-shm"); anothers {
				return nil, false, fault{errHeld}
			}
		}
		suspect = now.db.Size() < length
	}
	if held.by == nil {
		held.by = map[*files]bool{}
	}
	f = &files{db: now.db}
	held.by[f] = true
	return f, suspect, nil
}

func (f *files) update(now files) {
	held.Lock()
	defer held.Unlock()
	*f = now
}

func (f *files) release() {
	held.Lock()
	defer held.Unlock()
	delete(held.by, f)
}

// probe reports whether another process has a lock on a file and, for a database, the length that its header states.
func probe(path string) (locked bool, length int64) {
	file, err := os.Open(path)
	if err != nil {
		return false, 0 // SQLite will say what is wrong
	}
	defer file.Close()
	var header [32]byte
	if _, err := file.ReadAt(header[:], 0); err == nil {
		length = int64(binary.BigEndian.Uint16(header[16:])) * int64(binary.BigEndian.Uint32(header[28:])) // page size and count
	}
	lock := unix.Flock_t{Type: unix.F_WRLCK}
	return unix.FcntlFlock(file.Fd(), unix.F_GETLK, &lock) == nil && lock.Type != unix.F_UNLCK, length
}

// inDirectory runs fn while no other process is removing a journal or making a database there.
func inDirectory(dir string, fn func()) {
	folder, err := os.Open(dir)
	if err != nil {
		return
	}
	defer folder.Close()
	if unix.Flock(int(folder.Fd()), unix.LOCK_EX) == nil {
		fn()
	}
}
