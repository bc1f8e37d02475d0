package cmdutil

import (
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"agentmail/daemon/api/render"
	"agentmail/daemon/plaintext"
)

// An inertWriter is stdout or stderr as the commands have it: no name of a
// file, a folder or a peer that is written there can drive a terminal.
type inertWriter struct{ stream io.Writer }

func (w inertWriter) Write(p []byte) (int, error) {
	if _, err := io.WriteString(w.stream, render.Inert(string(p))); err != nil {
		return 0, err
	}
	return len(p), nil
}

// Raw is the stream itself, for a protocol, a file's bytes, another program or our own escape sequences.
func Raw(w io.Writer) io.Writer {
	if inert, ok := w.(inertWriter); ok {
		return inert.stream
	}
	return w
}

// StdinText reads stdin to its end, without the last line ending.
func (env *Env) StdinText(most int) (string, error) {
	// UTF-16 takes up to twice the bytes, and a mark and a line ending come on top.
	room := 2*most + 8
	data, err := io.ReadAll(io.LimitReader(env.In, int64(room)))
	if err != nil {
		return "", fmt.Errorf("cannot read stdin: %w", err)
	}
	decoded, err := plaintext.Decode(data)
	text := strings.TrimSuffix(strings.TrimSuffix(string(decoded), "\n"), "\r")
	switch {
	case len(text) > most || len(data) == room:
		return "", fmt.Errorf("the text on stdin is over the limit of %d KiB; shorten it, or for a message use --attach", most>>10)
	case err != nil:
		return "", fmt.Errorf("on stdin, %w", err)
	}
	return text, nil
}

// CheckArguments refuses text that would be stored damaged. The name of an existing
// file, and what is only passed on to another program, may be any bytes.
func CheckArguments(command *cobra.Command, args []string) error {
	if command != nil && (command.Name() == "run" || command.Name() == "am-run") {
		return nil
	}
	for i, arg := range args {
		if plaintext.Check([]byte(arg)) == nil {
			continue
		}
		if flag, value, _ := strings.Cut(arg, "="); strings.HasPrefix(flag, "--") {
			arg = value
		}
		if _, err := os.Lstat(arg); err != nil {
			return fmt.Errorf("argument %d is not UTF-8; convert it, or set the terminal to that encoding", i+1)
		}
	}
	return nil
}
