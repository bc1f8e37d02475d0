package harness

import (
	"bytes"
	"io"
	"os"
)

// transcriptTail is how much of a transcript is read, however long it has grown.
const transcriptTail = 64 << 10

// ReadTail returns the last lines of a transcript, for a [Profiler].
func ReadTail(file string) (string, error) {
	info, err := os.Stat(file)
	if err != nil || !info.Mode().IsRegular() {
		return "", err
	}
	f, err := os.Open(file)
	if err != nil {
		return "", err
	}
	defer f.Close()
	tail := make([]byte, min(info.Size(), transcriptTail))
	_, err = io.ReadFull(io.NewSectionReader(f, info.Size()-int64(len(tail)), transcriptTail), tail)
	if int64(len(tail)) < info.Size() {
		_, tail, _ = bytes.Cut(tail, []byte("\n")) // the end of a line could pass for a whole one
	}
	return string(tail), err
}
