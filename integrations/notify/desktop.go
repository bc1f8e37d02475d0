package notify

import (
	"context"
	"fmt"
	"os/user"
	"path/filepath"
	"slices"
	"strings"

	"github.com/godbus/dbus/v5"
)

// desktopOf finds the desktop from the environment alone. It never guesses one from the
// account, so a daemon in a throw-away home with an environment of its own has none.
func desktopOf(goos string, getenv func(string) string) outlet {
	if goos == "darwin" {
		// No variable leads to a Mac's desktop, so the home must tell.
		if account, err := user.Current(); err != nil || filepath.Clean(account.HomeDir) != filepath.Clean(getenv("HOME")) {
			return noDesktop("the daemon's HOME is not your account's")
		}
		return mac("/usr/bin/osascript")
	}
	if address := getenv("DBUS_SESSION_BUS_ADDRESS"); strings.HasPrefix(address, "unix:") {
		return bus(address)
	}
	if dir := getenv("XDG_RUNTIME_DIR"); filepath.IsAbs(dir) {
		return bus("unix:path=" + dbus.EscapeBusAddressValue(filepath.Join(dir, "bus")))
	}
	return noDesktop("it was started with no session bus")
}

const desktopName = "the desktop"

// A noDesktop says why there is none. It is an error, and the outlet that gives it.
type noDesktop string

func (n noDesktop) Error() string {
	return "the daemon has no desktop to alert you on: " + string(n) + "; run 'agent-mail restart' on your desktop, or set notify_command"
}

func (noDesktop) name() string { return desktopName }

func (n noDesktop) probe(context.Context) error { return n }

func (n noDesktop) show(context.Context, string) error { return n }

func desktopFailure(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("the desktop did not take an alert: %s; run 'agent-mail doctor --test-alert', or set notify_command", clause(err.Error()))
}

// A mac is the path of osascript.
type mac string

func (mac) name() string { return desktopName }

func (mac) probe(context.Context) error { return nil }

// show passes the text as an argument, so that it is never read as AppleScript.
func (m mac) show(ctx context.Context, text string) error {
	return desktopFailure(run(ctx, "", string(m),
		"-e", "on run argv", "-e", "display notification (item 2 of argv) with title (item 1 of argv)", "-e", "end run", "--", title, text))
}

// A bus is the address of a D-Bus session bus.
type bus string

const notifications = "org.freedesktop.Notifications"

var markup = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

func (bus) name() string { return desktopName }

// reach finds the notification server and what it can do. The connection lasts until ctx ends.
func (b bus) reach(ctx context.Context) (server dbus.BusObject, abilities []string, err error) {
	conn, err := dbus.Connect(string(b), dbus.WithContext(ctx))
	if err == nil {
		server = conn.Object(notifications, "/org/freedesktop/Notifications")
		err = server.CallWithContext(ctx, notifications+".GetCapabilities", 0).Store(&abilities)
	}
	if err != nil {
		return nil, nil, noDesktop(clause(err.Error()))
	}
	return server, abilities, nil
}

func (b bus) probe(ctx context.Context) error {
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	_, _, err := b.reach(ctx)
	return err
}

func (b bus) show(ctx context.Context, text string) error {
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	server, abilities, err := b.reach(ctx)
	if err != nil {
		return err
	}
	if slices.Contains(abilities, "body-markup") {
		text = markup.Replace(text)
	}
	const replacesNone, noIcon, usualTime = uint32(0), "", int32(-1)
	hints := map[string]dbus.Variant{"suppress-sound": dbus.MakeVariant(true)}
	return desktopFailure(server.CallWithContext(ctx, notifications+".Notify", 0, title, replacesNone, noIcon, title, text, []string{}, hints, usualTime).Err)
}
