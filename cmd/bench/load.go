package main

import (
	"database/sql"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"modernc.org/sqlite"
)

const connections = 32

// load measures the largest store while many agents send as fast as they can.
func (b *bench) load() error {
	const turns = 5
	turn := time.Duration(b.rounds) * 10 * time.Millisecond
	bare, err := openBare(b.large.home.Path("bare.db"))
	if err != nil {
		return err
	}
	defer bare.Close()
	var bareRate, rate float64
	for range turns {
		alone, errBare := bare.loop(turn)
		flooded, errFlood := b.large.flood(func() error { time.Sleep(turn); return nil })
		if err := errors.Join(errBare, errFlood); err != nil {
			return err
		}
		bareRate, rate = bareRate+alone/turns, rate+flooded/turns
	}
	startUp, remind := b.startUp(), b.large.remindAfterReading()
	if _, err := b.large.flood(func() error { return takeTurns(3*b.rounds, startUp, remind) }); err != nil {
		return err
	}
	peak, err := b.large.daemonFigure(func(pid int) (float64, error) { return megabytes(pid, "VmHWM") })
	if err != nil {
		return err
	}

	b.report.begin("under load")
	b.report.baseline("the bare loop", fmt.Sprintf("%.0f a second", bareRate))
	b.report.judge(fmt.Sprintf("sends over %d connections", connections), fmt.Sprintf("%.0f a second", rate), rate/bareRate, "x the bare loop",
		goal{must: 0.5, aim: 1, atLeast: true})
	b.report.baseline(startUp.name, startUp)
	b.report.judge(remind.name, remind, remind.percentile(99)/startUp.percentile(99), "x start-up, at p99", goal{must: 2, aim: 1.2})
	b.report.judge("the daemon's peak memory", "", peak, "MB", goal{must: 80, aim: 40})
	return nil
}

// flood sends from many agents at once while meanwhile runs, and returns the sends a second.
func (w *world) flood(meanwhile func() error) (float64, error) {
	var over atomic.Bool
	var sent atomic.Int64
	var senders sync.WaitGroup
	errs := make([]error, connections+1)
	start := time.Now()
	for i := range connections {
		senders.Go(func() {
			// Any two live agents of a project, which is not agent 0's.
			for text := newWriter(int(start.UnixNano()) + i); errs[i] == nil && !over.Load(); sent.Add(1) {
				from := 1 + text.IntN(projects-1) + projects*text.IntN(live/projects)
				errs[i] = w.send(from, (from+projects*(1+text.IntN(live/projects-1)))%live, text.body())
			}
		})
	}
	errs[connections] = meanwhile()
	over.Store(true)
	senders.Wait()
	return float64(sent.Load()) / time.Since(start).Seconds(), errors.Join(errs...)
}

// A bareStore is the least that a durable, searchable mailbox does.
type bareStore struct {
	*sql.DB
	text                      writer
	message, recipient, index *sql.Stmt
}

func openBare(path string) (*bareStore, error) {
	_, _ = sqlite.Fdatasync(false) // the driver's default, which seeding has changed
	db, err := sql.Open("sqlite", "file:"+path+"?_pragma=journal_mode(wal)&_pragma=synchronous(full)&_pragma=fullfsync(1)")
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1)
	s := &bareStore{DB: db, text: newWriter(1)}
	var errs [4]error
	_, errs[0] = db.Exec(`CREATE TABLE messages (id INTEGER PRIMARY KEY, sender INTEGER, created_at INTEGER, body TEXT);
		CREATE TABLE recipients (agent INTEGER, message INTEGER, PRIMARY KEY (agent, message)) WITHOUT ROWID;
		CREATE VIRTUAL TABLE words USING fts5 (body, content = 'messages', content_rowid = 'id')`)
	s.message, errs[1] = db.Prepare("INSERT INTO messages (sender, created_at, body) VALUES (?, ?, ?)")
	s.recipient, errs[2] = db.Prepare("INSERT INTO recipients VALUES (?, ?)")
	s.index, errs[3] = db.Prepare("INSERT INTO words (rowid, body) VALUES (?, ?)")
	if err := errors.Join(errs[:]...); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return s, nil
}

// loop commits one message at a time, and returns the messages a second.
func (s *bareStore) loop(length time.Duration) (float64, error) {
	start, stored := time.Now(), 0
	for ; time.Since(start) < length; stored++ {
		if err := s.store(s.text.body()); err != nil {
			return 0, err
		}
	}
	return float64(stored) / time.Since(start).Seconds(), nil
}

func (s *bareStore) store(body string) error {
	tx, err := s.Begin()
	if err != nil {
		return err
	}
	result, err := tx.Stmt(s.message).Exec(s.text.IntN(live), time.Now().UnixMilli(), body)
	if err != nil {
		return errors.Join(err, tx.Rollback())
	}
	id, errID := result.LastInsertId()
	_, errRecipient := tx.Stmt(s.recipient).Exec(s.text.IntN(live), id)
	_, errIndex := tx.Stmt(s.index).Exec(id, body)
	return errors.Join(errID, errRecipient, errIndex, tx.Commit())
}
