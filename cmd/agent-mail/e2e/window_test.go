package e2e

import (
	"bytes"
	"encoding/json"
	"net"
	"os"
	"os/exec"
	"strings"
)

// A session is known by the process that starts its hooks and servers. So that
// a test can play several, it runs this binary again as a relay for each.
const relayVariable = "AGENT_MAIL_TEST_RELAY"

func init() {
	if program := os.Getenv(relayVariable); program != "" {
		relay(program)
		os.Exit(0)
	}
}

type relayReport struct{ Out, Problem string }

func relay(program string) {
	orders, reports := json.NewDecoder(os.Stdin), json.NewEncoder(os.Stdout)
	for {
		var order relayOrder
		if orders.Decode(&order) != nil {
			return
		}
		var out, errs bytes.Buffer
		cmd := exec.Command(program, order.Args...)
		if order.Script != "" {
			cmd = exec.Command("/bin/sh", "-c", "exec 2>&1; (\n"+order.Script+"\n) || echo failed")
		}
		var err error
		if order.Socket != "" {
			err = startOnSocket(cmd, order.Socket)
		} else {
			cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(order.Stdin), &out, &errs
			err = cmd.Run()
		}
		report := relayReport{Out: out.String()}
		if err != nil {
			report.Problem = err.Error() + ": " + errs.String()
		}
		if reports.Encode(report) != nil {
			return
		}
	}
}

func startOnSocket(cmd *exec.Cmd, path string) error {
	conn, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: path})
	if err != nil {
		return err
	}
	defer conn.Close()
	file, err := conn.File()
	if err != nil {
		return err
	}
	defer file.Close()
	cmd.Stdin, cmd.Stdout = file, file
	return cmd.Start()
}
