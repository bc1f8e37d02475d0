package nats

import (
	"cmp"
	"context"
	"net"
	"runtime"
	"slices"
	"strings"
	"time"

	natsgo "github.com/nats-io/nats.go"

	"agentmail/configs"
	"agentmail/daemon/api"
)

// A route is the way to the server.
type route struct {
	settings configs.Settings
	// nodes are the addresses of the cluster's other nodes, as it last announced them.
	nodes []string
	// system is the operating system's name, and open its way to make a connection.
	system string
	open   func(ctx context.Context, network, address string) (net.Conn, error)
}

// nodesNote holds the server's URL and then its nodes, so that another server never gets the nodes of this one.
const nodesNote = "nats.nodes"

func routeTo(ctx context.Context, s configs.Settings, store api.Service) route {
	way := route{settings: s, system: runtime.GOOS, open: (&net.Dialer{Timeout: 5 * time.Second}).DialContext}
	notes, _ := api.GetNotes.Call(ctx, store, api.Caller{}, api.GetNotesRequest{Keys: []string{nodesNote}}) // the URL may do
	if known := strings.Fields(notes[nodesNote]); len(known) > 0 && known[0] == s.NATSServer() {
		way.nodes = known[1:]
	}
	return way
}

// connect tries the URL, and then the other nodes. They stand in for the URL's
// host, so they get the same credentials, and a certificate must have its name.
func (r route) connect(ctx context.Context, options []natsgo.Option) (*natsgo.Conn, error) {
	var first, blocked error
	for _, node := range slices.Concat([]string{""}, r.nodes) {
		conn, err := natsgo.Connect(r.settings.NATSURL, append(options, natsgo.SetCustomDialer(dialer(func(network, address string) (net.Conn, error) {
			conn, err := r.open(ctx, network, cmp.Or(node, address))
			if err == nil {
				context.AfterFunc(ctx, func() { _ = conn.Close() }) // the daemon stops or reloads
			} else if mayBeLocalNetworkPrivacy(r.system, err) {
				blocked = localNetworkError{err} // the library keeps only the last address's error
			}
			return conn, err
		})))...)
		if err == nil {
			return conn, nil
		}
		first = cmp.Or(first, err)
	}
	if blocked != nil && isUnreachable(first) {
		return nil, blocked
	}
	return nil, first
}

type dialer func(network, address string) (net.Conn, error)

func (d dialer) Dial(network, address string) (net.Conn, error) { return d(network, address) }

// rememberNodes stores the nodes that the cluster announces, if they are not the known ones, and returns them.
func (s *session) rememberNodes(ctx context.Context, known []string) ([]string, error) {
	var nodes []string
	for _, url := range s.conn.DiscoveredServers() {
		_, address, _ := strings.Cut(url, "://")
		nodes = append(nodes, address)
	}
	slices.Sort(nodes)
	// A node that has just started may not have met the others yet.
	if slices.Equal(nodes, known) || (len(nodes) == 0 && s.conn.ConnectedClusterName() != "") {
		return known, nil
	}
	note := strings.Join(append([]string{s.settings.NATSServer()}, nodes...), " ")
	if _, err := api.PutNotes.Call(ctx, s.store, api.Caller{}, api.PutNotesRequest{Notes: map[string]string{nodesNote: note}}); err != nil {
		return known, err
	}
	return nodes, nil
}

// followNodes returns the step that keeps up with nodes that come and go.
func (s *session) followNodes(known []string) step {
	return func(ctx context.Context) (err error) {
		api.Pause(ctx, api.ReportEvery)
		known, err = s.rememberNodes(ctx, known)
		return err
	}
}
