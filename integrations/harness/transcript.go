package harness

import (
	"io"
	"os"
)

// transcriptTail is how much of a transcript is read, however long it has grown.
const transcriptTail = 64 << 10

// ReadTail returns the end of a transcript, for a [Profiler]. It may start within a line.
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
	return string(tail), err
}
