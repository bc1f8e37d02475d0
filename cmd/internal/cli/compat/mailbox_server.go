package compat

import (
	"cmp"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"agentmail/cmd/internal/cli/cmdutil"
	"agentmail/cmd/internal/cli/daemonctl"
	"agentmail/cmd/internal/cli/setup"
	"agentmail/configs"
	"agentmail/daemon"
	"agentmail/daemon/api"
	"agentmail/daemon/web"
	"agentmail/installer"
	"agentmail/integrations/harness"
)

// mailboxPort is where MCP Agent Mail's clients look for it.
const mailboxPort = 8765

func setPortCommand(env *cmdutil.Env) *cobra.Command {
	cmd := &cobra.Command{
		Use: "set-port PORT", Short: "The same as 'config set port'", Example: cmdutil.Example("config set-port 9000"), Args: cmdutil.Arguments(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return setup.SetConfig(env, cmd, []string{"port", args[0]})
		},
	}
	env.JSONFlag(cmd)
	return cmd
}

// A mailboxServer listens where MCP Agent Mail's clients expect, and takes their
// token. It saves neither, and decides afresh at each reload.
type mailboxServer struct {
	*web.Server
	harnesses harness.Table
	// host is empty, and port nil, unless a flag gave them.
	host string
	port *uint16
}

func (m mailboxServer) Serve(service api.Service, s configs.Settings) {
	m.Server.Serve(service, m.adjust(s))
}

func (m mailboxServer) adjust(s configs.Settings) configs.Settings {
	loaded, _ := configs.Load(m.Paths.Config) // the daemon has just read it
	if key, _ := configs.Find("port"); m.port != nil {
		s.Port = int(*m.port)
	} else if loaded.Value(key).Source == "default" {
		s.Port = mailboxPort
	}
	s.HTTPHost = cmp.Or(m.host, s.HTTPHost)

	in := installer.Installer{Installation: harness.Installation{Getenv: os.Getenv}}
	adopted, stranded := setup.AdoptToken(m.Paths, s, in.HTTPClients(m.harnesses))
	if adopted.Token != "" {
		s.HTTPToken = adopted.Token
		m.Log.Info("using the bearer token of " + setup.DescribeClient(adopted))
	}
	for _, advice := range stranded {
		m.Log.Warn(advice)
	}
	return s
}

func serveHTTPCommand(env *cmdutil.Env) *cobra.Command {
	server := mailboxServer{harnesses: env.Harnesses}
	var port uint16
	cmd := &cobra.Command{
		Use:     "serve-http",
		Short:   "Run the daemon in the foreground, for MCP Agent Mail's clients",
		Example: cmdutil.Example("serve-http --port 8765"), Args: cmdutil.NoArguments,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if cmd.Flags().Changed("port") {
				server.port = &port
			}
			if cmd.Flags().Changed("host") {
				if server.host, err = configs.ParseHost(server.host); err != nil {
					return cmdutil.UsageError(cmd, "--host %v", err)
				}
			}
			if paths, err := cmdutil.Locate(); err == nil && !configs.IsRemote() {
				if pid, running, _ := daemon.Holder(paths.Lock); running {
					return fmt.Errorf(
						"the daemon is already running (pid %d); 'agent-mail install --port %d' moves it there, or 'agent-mail stop' ends it", pid,
						cmp.Or(port, mailboxPort))
				}
			}
			return daemonctl.RunDaemon(env, cmd, func(inner *web.Server) daemon.Web {
				server.Server = inner
				return server
			})
		},
	}
	cmd.Flags().StringVar(&server.host, "host", "", "the address to listen on (default: http_host)")
	cmd.Flags().Uint16Var(&port, "port", 0, fmt.Sprintf("the port (default: the setting if you chose one, or %d)", mailboxPort))
	return cmd
}
