// Package early lets the daemon answer a hook before the rest of the program is
// initialised, which takes longer than the answer does. It only relays, and holds
// no rule. Whatever the daemon declines, or is slow to answer, goes the ordinary way.
//
// Go initialises a package as soon as its imports are, so this one may import
// nothing but os and syscall.
package early

import (
	"os"
	"syscall"
)

const (
	// Mark is the first byte of a relayed run, and of no other request.
	Mark = 0
	// LargestPayload is the most that is relayed.
	LargestPayload = 1 << 20

	inputWait, answerWait = 10e6, 25e6 // nanoseconds
	longestSocketPath     = 103
)

// Taken is what has been read from stdin already. The ordinary way starts with it.
var Taken []byte

func init() {
	if len(os.Args) < 2 || (os.Args[1] != "remind" && os.Args[1] != "guard" && os.Args[1] != "status-line") {
		return
	}
	if text, answered := relay(); answered {
		if len(text) > 0 {
			_, _ = syscall.Write(syscall.Stdout, text) // the harness may have stopped listening
		}
		os.Exit(0)
	}
}

// Socket is the daemon's, or empty if it is in any but the usual places.
func Socket(getenv func(string) string) string {
	state := getenv("HOME") + "/.local/state/agent-mail"
	switch {
	case getenv("AGENT_MAIL_URL") != "" || getenv("AGENT_MAIL_DB_PATH") != "":
		return ""
	case getenv("AGENT_MAIL_HOME") != "":
		state = getenv("AGENT_MAIL_HOME")
	case getenv("XDG_STATE_HOME") != "":
		state = getenv("XDG_STATE_HOME") + "/agent-mail"
	case getenv("HOME") == "":
		return ""
	}
	if socket := state + "/mail.db.sock"; socket[0] == '/' && len(socket) <= longestSocketPath {
		return socket
	}
	return ""
}

func relay() (text []byte, answered bool) {
	path := Socket(os.Getenv)
	if path == "" {
		return nil, false
	}
	socket, err := syscall.Socket(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		return nil, false
	}
	defer func() { _ = syscall.Close(socket) }()
	patience := syscall.NsecToTimeval(answerWait)
	if syscall.SetsockoptTimeval(socket, syscall.SOL_SOCKET, syscall.SO_SNDTIMEO, &patience) != nil ||
		syscall.SetsockoptTimeval(socket, syscall.SOL_SOCKET, syscall.SO_RCVTIMEO, &patience) != nil ||
		syscall.Connect(socket, &syscall.SockaddrUnix{Name: path}) != nil || !takePayload() {
		return nil, false
	}
	request := Run{Build: Build(), Parent: os.Getppid(), Args: os.Args[1:], Environ: os.Environ(), Payload: Taken}.Encode()
	if n, err := syscall.Write(socket, request); err != nil || n < len(request) || syscall.Shutdown(socket, syscall.SHUT_WR) != nil {
		return nil, false
	}
	answer := make([]byte, 2048)
	n, err := syscall.Read(socket, answer)
	if err != nil || n == 0 || answer[n-1] != Mark {
		return nil, false
	}
	return answer[:n-1], true
}

// takePayload reads until what it has looks whole, since some harnesses never close stdin.
func takePayload() bool {
	var stdin syscall.Stat_t
	if syscall.Fstat(syscall.Stdin, &stdin) != nil || stdin.Mode&syscall.S_IFMT == syscall.S_IFCHR {
		return false
	}
	for size := 4 << 10; len(Taken) < LargestPayload && inputIsReady(); size = 64 << 10 {
		chunk := make([]byte, size)
		n, err := syscall.Read(syscall.Stdin, chunk)
		if err != nil || n == 0 {
			return err == nil && len(Taken) > 0
		}
		Taken = append(Taken, chunk[:n]...)
		if n < size && (chunk[n-1] == '}' || (n > 1 && string(chunk[n-2:n]) == "}\n")) {
			return true
		}
	}
	return false
}

func inputIsReady() bool {
	var stdin syscall.FdSet
	stdin.Bits[0] = 1
	wait := syscall.NsecToTimeval(inputWait)
	return awaitInput(&stdin, &wait) == nil && stdin.Bits[0] == 1
}
