package mcp

import (
	"bytes"
	"io"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/tidwall/gjson"

	"agentmail/integrations/mcp/core"
)

// lastAnswers is how long the end of input waits for the calls before it. It
// is longer than a send may wait for the store, so that its outcome is told.
const lastAnswers = 40 * time.Second

// A lineWriter keeps the lines of several writers whole, knows which calls it
// has yet to answer, and holds a batch's answers until it has them all.
type lineWriter struct {
	mu   sync.Mutex
	out  io.Writer
	owed map[jsonrpc.ID]*debt
	// version is the one that the answer to initialize named.
	version string
}

// A debt is a call that is owed an answer.
type debt struct {
	answered         chan struct{}
	isWait, isOpener bool
	batch            *openBatch
}

// An openBatch is one with calls still to be answered.
type openBatch struct {
	answers [][]byte
	missing int
}

func newLineWriter(out io.Writer) *lineWriter {
	return &lineWriter{out: out, owed: map[jsonrpc.ID]*debt{}}
}

func (w *lineWriter) Write(line []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	id, _ := jsonrpc.MakeID(gjson.GetBytes(line, "id").Value()) // nothing is owed to an id that is not one
	d := w.owed[id]
	if d == nil {
		return w.out.Write(line)
	}
	delete(w.owed, id)
	defer close(d.answered)
	if d.isOpener && w.version == "" {
		w.version = gjson.GetBytes(line, "result.protocolVersion").Str
	}
	if d.batch == nil {
		return w.out.Write(line)
	}
	d.batch.answers = append(d.batch.answers, bytes.Clone(bytes.TrimSpace(line)))
	if d.batch.missing--; d.batch.missing > 0 {
		return len(line), nil
	}
	return len(line), w.flush(d.batch)
}

func (*lineWriter) Close() error { return nil }

// refuse writes an answer of our own, which settles no call that the SDK has.
func (w *lineWriter) refuse(answer []byte) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	_, err := w.out.Write(append(answer, '\n'))
	return err
}

// flush writes the answers that a batch has. The caller has the lock.
func (w *lineWriter) flush(b *openBatch) (err error) {
	if len(b.answers) > 0 {
		_, err = w.out.Write(joinBatch(b.answers))
	}
	b.answers = nil
	return err
}

// expect notes a call, unless its id is in use.
func (w *lineWriter) expect(call *jsonrpc.Request) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.owed[call.ID] == nil {
		w.owed[call.ID] = &debt{answered: make(chan struct{}), isWait: isWait(call.Params, "name"), isOpener: call.Method == "initialize"}
	}
}

func isWait(message []byte, path string) bool {
	return gjson.GetBytes(message, path).Str == core.WaitTool
}

// expectBatch notes a batch's calls, and returns the lines that the SDK is to read.
func (w *lineWriter) expectBatch(members []member) (lines []byte, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	b := &openBatch{}
	for _, m := range members {
		if m.refusal == nil && w.owed[m.id] != nil {
			m.refusal = idInUse(m.id)
		}
		if m.refusal != nil {
			b.answers = append(b.answers, m.refusal)
			continue
		}
		if m.id.IsValid() {
			w.owed[m.id] = &debt{answered: make(chan struct{}), isWait: isWait(m.text, "params.name"), batch: b}
			b.missing++
		}
		lines = append(append(lines, m.text...), '\n')
	}
	if b.missing == 0 {
		err = w.flush(b)
	}
	return lines, err
}

// agreedVersion waits for the handshake, which a client that pipes its calls has not.
func (w *lineWriter) agreedVersion() string {
	w.await(func(d *debt) bool { return d.isOpener })
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.version
}

// finish waits for every answer but a wait's, which would take mail that nobody is left to read.
func (w *lineWriter) finish() {
	w.await(func(d *debt) bool { return !d.isWait })
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, d := range w.owed {
		if d.batch != nil {
			_ = w.flush(d.batch) // the session is ending either way
		}
	}
}

func (w *lineWriter) await(matters func(*debt) bool) {
	giveUp := time.After(lastAnswers)
	for answered := w.anyOwed(matters); answered != nil; answered = w.anyOwed(matters) {
		select {
		case <-answered:
		case <-giveUp:
			return
		}
	}
}

func (w *lineWriter) anyOwed(matters func(*debt) bool) <-chan struct{} {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, d := range w.owed {
		if matters(d) {
			return d.answered
		}
	}
	return nil
}
