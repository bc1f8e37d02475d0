package nats

import (
	"errors"
	"net"
	"slices"
	"syscall"

	natsgo "github.com/nats-io/nats.go"
)

// Since macOS 15 a program needs consent to reach the local network. Terminal's commands are
// exempt and a launchd agent is not, so 'machines link' can succeed where the daemon then fails.
// Without consent the error is that of a host which is switched off, so we can only suspect it.

// A localNetworkError is a failure to connect that may come from that.
type localNetworkError struct{ error }

func mayBeLocalNetworkPrivacy(system string, err error) bool {
	failed, ok := errors.AsType[*net.OpError](err)
	if system != "darwin" || !ok || !errors.Is(err, syscall.EHOSTUNREACH) {
		return false
	}
	address, ok := failed.Addr.(*net.TCPAddr)
	return ok && isOnLocalNetwork(address.IP)
}

func isOnLocalNetwork(ip net.IP) bool {
	ours, _ := net.InterfaceAddrs() // they add only the networks that have public addresses
	return !ip.IsLoopback() && (ip.IsPrivate() || ip.IsLinkLocalUnicast() || slices.ContainsFunc(ours, func(address net.Addr) bool {
		network, ok := address.(*net.IPNet)
		return ok && network.Contains(ip)
	}))
}

// isUnreachable is false if a server answered, since what it said is then the cause.
func isUnreachable(err error) bool {
	failed, ok := errors.AsType[*net.OpError](err)
	return (ok && failed.Op == "dial") || errors.Is(err, natsgo.ErrNoServers)
}
