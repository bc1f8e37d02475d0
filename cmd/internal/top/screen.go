package top

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"
	"time"

	"golang.org/x/term"
)

const (
	// The alternate screen has no cursor, and does not wrap, so a character that
	// the terminal draws wider than we measured spoils only its own line.
	enterScreen = "\x1b[?1049h\x1b[?25l\x1b[?7l"
	leaveScreen = "\x1b[m\x1b[?7h\x1b[?25h\x1b[?1049l"
)

// A Screen is a terminal to draw on. If In is no terminal, only a signal quits.
type Screen struct {
	In, Out *os.File
	Colour  bool

	cooked *term.State
	// drawn is the lines that the terminal shows, or nil if that is not known.
	drawn []string
}

// Run draws the source's overviews until a key or a signal ends it. However it
// ends, the terminal is as it was.
func (s *Screen) Run(ctx context.Context, source Source) (err error) {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT)
	disturbed := make(chan os.Signal, 1)
	signal.Notify(disturbed, syscall.SIGWINCH, syscall.SIGCONT)
	defer signal.Stop(disturbed)

	views, crash := make(chan view), make(chan error, 1)
	go func() {
		defer close(crash)
		defer func() {
			// Left alone, it would end the process with the terminal still raw.
			if raised := recover(); raised != nil {
				crash <- fmt.Errorf("hit a bug: %v\n%s", raised, debug.Stack())
			}
		}()
		source.follow(ctx, views)
	}()
	defer func() {
		err = errors.Join(err, s.leave())
		stop()
		<-crash // the caller may close the service next
	}()
	if err := s.enter(); err != nil {
		return err
	}
	keys := make(chan key)
	if s.cooked != nil {
		go readKeys(ctx, s.In, keys)
	}

	var v view
	for err == nil {
		if err = s.draw(v); err != nil {
			break
		}
		select {
		case <-ctx.Done():
			return nil
		case err := <-crash:
			return err
		case v = <-views:
		case <-disturbed:
			s.drawn = nil
		case pressed := <-keys:
			switch pressed {
			case quit:
				return nil
			case suspend:
				err = s.suspend(disturbed)
			case redraw:
				s.drawn = nil
			}
		}
	}
	return err
}

func (s *Screen) enter() (err error) {
	if in := int(s.In.Fd()); term.IsTerminal(in) {
		if s.cooked, err = term.MakeRaw(in); err != nil {
			return fmt.Errorf("cannot read keys from the terminal (%w); 'agent-mail top | cat' prints one snapshot", err)
		}
	}
	s.drawn = nil
	_, err = s.Out.WriteString(enterScreen)
	return err
}

func (s *Screen) leave() error {
	_, err := s.Out.WriteString(leaveScreen)
	if s.cooked != nil {
		err = errors.Join(err, term.Restore(int(s.In.Fd()), s.cooked))
	}
	return err
}

// suspend does what Ctrl-Z would, were the terminal not raw.
func (s *Screen) suspend(continued <-chan os.Signal) error {
	if err := errors.Join(s.leave(), syscall.Kill(0, syscall.SIGTSTP)); err != nil {
		return err
	}
	select {
	case <-continued:
	case <-time.After(time.Second): // with no shell to resume us, the kernel ignores the signal
	}
	return s.enter()
}

// draw writes only the lines that have changed, so that nothing flickers.
func (s *Screen) draw(v view) error {
	width, height, err := term.GetSize(int(s.Out.Fd()))
	if err != nil || width == 0 || height == 0 {
		width, height = 80, 24 // a serial line has no size
	}
	var changes strings.Builder
	lines := make([]string, height)
	for i, l := range v.frame(width, height) {
		lines[i] = l.paint(s.Colour)
		if len(s.drawn) != height || s.drawn[i] != lines[i] {
			fmt.Fprintf(&changes, "\x1b[%dH\x1b[2K%s", i+1, lines[i])
		}
	}
	s.drawn = lines
	_, err = s.Out.WriteString(changes.String())
	return err
}

// A key is what a key press asks for.
type key int

const (
	ignored key = iota
	quit
	suspend
	redraw
)

// keyOf reads what the terminal sent in one go.
func keyOf(typed []byte) key {
	const escape, ctrlC, ctrlD, ctrlL, ctrlZ, ctrlBackslash = "\x1b", "\x03", "\x04", "\x0c", "\x1a", "\x1c"
	switch {
	case bytes.ContainsAny(typed, ctrlC+ctrlD+ctrlBackslash), len(bytes.Trim(typed, escape)) == 0:
		return quit
	case bytes.Contains(typed, []byte(escape)): // an arrow, a function key or the mouse wheel
		return ignored
	case bytes.ContainsAny(typed, "qQ"):
		return quit
	case bytes.Contains(typed, []byte(ctrlZ)):
		return suspend
	case bytes.Contains(typed, []byte(ctrlL)):
		return redraw
	}
	return ignored
}

func readKeys(ctx context.Context, keyboard io.Reader, keys chan<- key) {
	typed := make([]byte, 4096)
	for pressed := ignored; pressed != quit; {
		pressed = quit // if the terminal has gone
		if n, err := keyboard.Read(typed); err == nil {
			pressed = keyOf(typed[:n])
		}
		select {
		case keys <- pressed:
		case <-ctx.Done():
			return
		}
	}
}
