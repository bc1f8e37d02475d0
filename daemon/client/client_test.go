package client

import (
	"encoding/json"
	"errors"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"agentmail/configs"
	"agentmail/daemon/api"
)

func TestOnlyAChangeThatADaemonTookIsLeftInDoubt(t *testing.T) {
	home := t.TempDir()
	paths, err := configs.Locate(func(name string) string { return map[string]string{"HOME": home}[name] })
	if err != nil {
		t.Fatal(err)
	}
	// No store can be opened where a directory is.
	for _, dir := range []string{paths.Database, filepath.Dir(paths.Socket)} {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			t.Fatal(err)
		}
	}
	c := &Client{Paths: paths}
	wantDoubt := func(req api.Request, want bool) {
		t.Helper()
		req.Args = []byte("{}")
		_, err := c.Do(t.Context(), req)
		wantError(t, err, api.StoreUnavailable, "cannot use the store")
		if strings.Contains(err.Error(), "may or may not") != want {
			t.Errorf("%s: %v", req.Op, err)
		}
	}
	send := api.Request{Op: api.Send.Name, ID: "1"}
	wantDoubt(send, false)

	listener, err := net.Listen("unix", paths.Socket)
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			_, _ = json.NewDecoder(conn).Decode(&api.Request{}), conn.Close()
		}
	}()
	wantDoubt(send, true)
	wantDoubt(api.Request{Op: api.WhoAmI.Name}, false)
}

func TestASilentDaemonIsWaitedForOnlyOnce(t *testing.T) {
	home := t.TempDir()
	paths, err := configs.Locate(func(name string) string { return map[string]string{"HOME": home}[name] })
	if err := errors.Join(err, os.MkdirAll(filepath.Dir(paths.Socket), 0o700)); err != nil {
		t.Fatal(err)
	}
	listener, err := net.Listen("unix", paths.Socket)
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	c := &Client{Paths: paths, Patience: time.Millisecond}
	defer c.Close()
	ask := func() {
		if _, err := api.WhoAmI.Call(t.Context(), c, api.Caller{}, api.None{}); err != nil {
			t.Fatal(err)
		}
	}
	ask()
	ask()
	c.hung.Store(new(time.Now().Add(-time.Minute)))
	ask()

	// The connections are still in the queue, and this one marks its end.
	last, err := net.Dial("unix", paths.Socket)
	if err != nil {
		t.Fatal(err)
	}
	_, _ = io.WriteString(last, "last")
	_ = last.Close()
	for earlier := 0; ; earlier++ {
		conn, err := listener.Accept()
		if err != nil {
			t.Fatal(err)
		}
		text, _ := io.ReadAll(conn)
		if _ = conn.Close(); string(text) == "last" {
			if earlier != 2 {
				t.Errorf("the daemon was tried %d times, and not at the first and the last request", earlier)
			}
			return
		}
	}
}
