package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"agentmail/daemon/api"
	"agentmail/daemon/api/render"
	"agentmail/daemon/local"
	"agentmail/integrations/harness"
	"agentmail/integrations/mcp/tool"
	"agentmail/integrations/resolve"
)

// A stdio server was started by its one client, and so can tell who that is.
type stdio struct {
	Options
	set tool.Set
	// place is where the session began, since every harness starts its servers there.
	place api.Place
	// host is the program that started us, and self this process.
	host, self local.Process
	// commandLine is the host's.
	commandLine []string
}

// Serve speaks MCP on a pair of streams until the input or ctx ends.
func Serve(ctx context.Context, opts Options, in io.Reader, out io.Writer) error {
	set, err := opts.Catalog.Named(cmp.Or(opts.ToolSet, opts.Catalog.OnStdio))
	if err != nil {
		return err
	}
	s := &stdio{Options: opts, set: set, place: resolve.Here("."), host: local.Host(os.Getppid())}
	s.self, _ = local.Find(os.Getpid())
	s.commandLine = local.Arguments(s.host.PID)
	started, writer := api.At(time.Now()), newLineWriter(out)
	pushing, stopPushing := context.WithCancel(ctx)
	defer stopPushing()

	protocol := server{opts, set, &metrics{}, s.open}.build(&sdk.ServerOptions{
		Capabilities:              &sdk.ServerCapabilities{Experimental: channelCapabilities(opts.Table, set)},
		SupportedProtocolVersions: versionsWithHandshake(),
		InitializedHandler: func(_ context.Context, req *sdk.InitializedRequest) {
			client := clientName(req.Session.InitializeParams())
			if channel := harness.ChannelOf(s.harness(client)); channel != nil && hasCoreTools(set) {
				go pusher{s.set.Rows, s.Service, s.caller(client, nil, nil), started, channel.Method, writer}.run(pushing)
			}
		},
	})
	protocol.AddReceivingMiddleware(s.handshake)
	session, err := protocol.Connect(ctx, newTransport(in, writer), nil)
	if err != nil {
		return err
	}
	err = awaitEnd(ctx, session)
	s.sayGoodbye(context.WithoutCancel(ctx), clientName(session.InitializeParams()))
	if ctx.Err() != nil || errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// awaitEnd waits for the session to end, and closes it if ctx ends first.
func awaitEnd(ctx context.Context, session *sdk.ServerSession) error {
	ended := make(chan error, 1)
	go func() { ended <- session.Wait() }()
	select {
	case err := <-ended:
		return err
	case <-ctx.Done():
	}
	// Closing waits for the answers under way, which a client may never read.
	go func() { _ = session.Close() }()
	select {
	case <-ended:
	case <-time.After(time.Second):
	}
	return ctx.Err()
}

// sayGoodbye tells a daemon that cannot see our processes that the session is over.
func (s *stdio) sayGoodbye(ctx context.Context, client string) {
	if caller := s.caller(client, nil, nil); s.Remote && caller.Session != nil {
		ctx, cancel := context.WithTimeout(ctx, time.Second)
		defer cancel()
		moment := api.HostExit
		if !caller.Session.Window {
			moment = api.SessionEnd
		}
		_, _ = api.Attend.Call(ctx, s.Service, caller, api.AttendRequest{Moment: moment}) // unheard, the session goes stale instead
	}
}

func (s *stdio) open(_ context.Context, from source) (tool.Client, error) {
	caller := s.caller(from.client, from.meta, from.arguments)
	if caller.Session == nil {
		// The call named no session, so the connection is all there is to go by.
		caller.Session = harness.ThisProcess().SessionIn(nil, s.self, "")
		caller.Session.Client = from.client
	}
	profile, _ := s.Table.Profile(caller.Session.Harness, caller.Session.ProfileFile) // with none, it is where it began
	here := resolve.SessionSite(caller.Place, profile.Dir)
	caller.Place = here.Place
	return tool.Client{Service: s.Service, Caller: caller, Here: here}, nil
}

// here is where the session began, or where that folder has been moved to, with its present remotes.
func (s *stdio) here() api.Place {
	began, now := s.place, resolve.Here(".")
	if now.Project == began.Project || (now.Checkout != began.Checkout && now.Identity == began.Identity && began.Identity != "") {
		return now
	}
	began.Remote, began.Names, began.MarkedNames = "", "", ""
	return began
}

// harness returns the one that started us, or nil for any other client.
func (s *stdio) harness(client string) harness.Harness {
	if named := s.Table.Named(s.Harness); named != nil {
		return named
	}
	return s.Table.Find(func(h harness.Harness) bool { return h.Traits().Client == client })
}

// caller gathers the evidence for one call. It is asked every time, because one
// server process can outlive a session or serve several.
func (s *stdio) caller(client string, meta sdk.Meta, arguments json.RawMessage) api.Caller {
	program := s.harness(client)
	var session *api.Session
	switch identifier, identifies := program.(harness.CallIdentifier); {
	case program == nil:
		id := ""
		if ids := harness.ThisProcess().SessionIDs(s.Table); len(ids) > 0 {
			id = ids[0].ID
		}
		session = harness.ThisProcess().SessionIn(nil, s.self, id)
	case identifies:
		if id := identifier.SessionOfCall(gjson.Parse(harness.JSON(meta)), gjson.ParseBytes(arguments)); id != "" {
			session = harness.ThisProcess().SessionIn(program, s.host, id)
		}
	default:
		// An id in our environment would be the one from launch, and go stale.
		session = harness.ThisProcess().SessionIn(program, s.host, "")
		session.Alias = os.Getenv("AGENT_SESSION_ID")
	}
	if session != nil {
		session.Client, session.Tools = client, s.set.Name
		if channel := harness.ChannelOf(program); channel != nil && s.set.NeedsSession() {
			state := channel.State(s.commandLine, os.Getenv)
			session.Channel, session.NativePeer = state.Status, state.NativePeer
		}
	}
	caller := api.Caller{Via: api.ViaMCP, Place: s.here(), Session: session}
	if identifier, ok := program.(harness.SubagentIdentifier); ok {
		caller.Subagent, caller.ToolCall = identifier.SubagentOfCall(gjson.Parse(harness.JSON(meta)), gjson.ParseBytes(arguments))
	}
	return caller
}

// handshake adds the instructions to the answer to initialize.
func (s *stdio) handshake(next sdk.MethodHandler) sdk.MethodHandler {
	return func(ctx context.Context, method string, req sdk.Request) (sdk.Result, error) {
		result, err := next(ctx, method, req)
		if greeting, ok := result.(*sdk.InitializeResult); ok && err == nil {
			params, _ := req.GetParams().(*sdk.InitializeParams)
			greeting.Instructions = s.instructions(ctx, s.caller(clientName(params), nil, nil))
		}
		return result, err
	}
}

// instructions also makes the session's agent, so that it can be written to before its first prompt.
func (s *stdio) instructions(ctx context.Context, caller api.Caller) string {
	text := s.set.Instructions
	// A client that names its agents, and is no harness, needs none until it registers.
	if caller.Session == nil || (caller.Session.Harness == "" && !hasCoreTools(s.set)) {
		return text
	}
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	me, err := api.WhoAmI.Call(ctx, s.Service, caller, api.None{})
	if err != nil {
		return text // the first tool call reports the cause
	}
	// A harness's window may yet turn out to be a resumed session with another name.
	if caller.Session.Harness == "" {
		text += fmt.Sprintf("\nYou are %q.", me.Name)
	}
	if me.Unread > 0 {
		text += fmt.Sprintf("\nYou have %s.", render.Count(me.Unread, "unread message"))
	}
	return text
}
