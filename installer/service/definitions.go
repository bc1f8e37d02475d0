package service

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"unicode"
)

// marker ties a definition to its store, in characters that need no escaping.
func (s Service) marker() string {
	return fmt.Sprintf("Written by agent-mail install, for store %.8x.", sha256.Sum256([]byte(s.Store)))
}

// Unit is the systemd user unit.
func (s Service) Unit() string {
	// A brace is escaped because the library reads the text as a template.
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "%", "%%", "\n", `\n`, "{", `\x7b`).Replace
	var environment strings.Builder
	for _, variable := range s.Env {
		fmt.Fprintf(&environment, "Environment=\"%s\"\n", escape(variable))
	}
	command := fmt.Sprintf(`"%s" daemon --service`, escape(s.Exe))
	// systemd refuses a program whose path holds one of these, but not an argument.
	if strings.ContainsAny(s.Exe, `'"\`) || strings.ContainsFunc(s.Exe, unicode.IsControl) {
		command = `/bin/sh -c 'exec "$$0" "$$1" "$$2"' ` + strings.ReplaceAll(command, "$", "$$")
	}
	return fmt.Sprintf(`# %s
[Unit]
Description=agent-mail daemon
StartLimitIntervalSec=0

[Service]
Type=exec
ExecStart=%s
ExecReload=/bin/sh -c "kill -HUP $MAINPID"
%sRestart=always
RestartSec=1
TimeoutStopSec=10
UMask=0077

[Install]
WantedBy=default.target
`, s.marker(), command, environment.String())
}

// Plist is the launchd agent. With no ProcessType, launchd would throttle the daemon that hooks wait for.
func (s Service) Plist() string {
	escape := strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "{", "&#123;").Replace
	var environment strings.Builder
	for _, variable := range s.Env {
		key, value, _ := strings.Cut(variable, "=")
		fmt.Fprintf(&environment, "\t\t<key>%s</key>\n\t\t<string>%s</string>\n", escape(key), escape(value))
	}
	return fmt.Sprintf(`<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<!-- %s -->
<plist version="1.0">
<dict>
	<key>Label</key>
	<string>%s</string>
	<key>ProgramArguments</key>
	<array>
		<string>%s</string>
		<string>daemon</string>
		<string>--service</string>
	</array>
	<key>EnvironmentVariables</key>
	<dict>
%s	</dict>
	<key>RunAtLoad</key>
	<true/>
	<key>KeepAlive</key>
	<true/>
	<key>ProcessType</key>
	<string>Interactive</string>
	<key>ThrottleInterval</key>
	<integer>1</integer>
	<key>Umask</key>
	<integer>63</integer>
	<key>StandardErrorPath</key>
	<string>%s</string>
</dict>
</plist>
`, s.marker(), name, escape(s.Exe), environment.String(), escape(s.Log))
}
