package storage

import (
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"agentmail/cmd/internal/cli/cmdutil"
	"agentmail/daemon/api/render"
	"agentmail/daemon/web/share"
)

func shareCommand(env *cmdutil.Env) *cobra.Command {
	cmd := &cobra.Command{
		Use: "share", Short: "Export mail as a searchable page for others to read",
		Example: "  agent-mail share export --output ./bundle\n  agent-mail share wizard", Args: cmdutil.NoArguments, RunE: cmdutil.ShowHelp,
	}
	cmd.AddCommand(shareExportCommand(env), sharePreviewCommand(env), shareVerifyCommand(env), shareUpdateCommand(env), shareDecryptCommand(env),
		shareWizardCommand(env))
	return cmd
}

// untilInterrupted lets a command clear its half-written files away at Ctrl-C.
func untilInterrupted(ctx context.Context) (context.Context, context.CancelFunc) {
	return signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
}

func sharePreviewCommand(env *cmdutil.Env) *cobra.Command {
	var port uint16
	var open bool
	cmd := &cobra.Command{
		Use: "preview BUNDLE", Short: "Serve a bundle on this machine", Args: cmdutil.Arguments(1, 1),
		Long:    "Serve a bundle on 127.0.0.1 until you stop it. Opening its index.html shows the same with no server.",
		Example: "  agent-mail share preview ./bundle --port 9000 --open-browser",
		RunE: func(cmd *cobra.Command, args []string) error {
			if _, err := share.Open(args[0]); err != nil {
				return err
			}
			ctx, stop := untilInterrupted(cmd.Context())
			defer stop()
			listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port))
			if err != nil {
				return fmt.Errorf("%w; choose another --port", err)
			}
			server := &http.Server{Handler: share.Handler(args[0]), ReadHeaderTimeout: 10 * time.Second}
			defer server.Close()
			failed := make(chan error, 1)
			go func() { failed <- server.Serve(listener) }()

			url := "http://" + listener.Addr().String() + "/"
			if err := env.Print(struct {
				URL string `json:"url"`
			}{url}, url); err != nil {
				return err
			}
			env.Note("serving it from this command; Ctrl-C stops it")
			if open {
				if err := cmdutil.OpenBrowser(url); err != nil {
					env.Note("%v; open the link yourself", err)
				}
			}
			select {
			case err = <-failed:
			case <-ctx.Done():
			}
			return err
		},
	}
	cmd.Flags().Uint16Var(&port, "port", 0, "the port (default: any free one)")
	cmd.Flags().BoolVar(&open, "open-browser", false, "open it in your browser")
	env.JSONFlag(cmd)
	return cmd
}

func shareVerifyCommand(env *cmdutil.Env) *cobra.Command {
	var key string
	cmd := &cobra.Command{
		Use: "verify BUNDLE", Short: "Check a bundle's files and its signature", Args: cmdutil.Arguments(1, 1),
		Long:    "Check every file against the manifest. Only --public-key shows who made the bundle, and that nobody rewrote it.",
		Example: "  agent-mail share verify ./bundle --public-key signing.key.pub",
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			var pinned ed25519.PublicKey
			if cmd.Flags().Changed("public-key") { // an unset shell variable must not pass as no key
				if pinned, err = share.ParsePublicKey(key); err != nil {
					return err
				}
			}
			m, err := share.Verify(args[0], pinned)
			if err != nil {
				return err
			}
			return printVerified(env, args[0], m, pinned != nil)
		},
	}
	cmd.Flags().StringVar(&key, "public-key", "", "the key that must have signed it, in base64 or as a file")
	env.JSONFlag(cmd)
	return cmd
}

func printVerified(env *cmdutil.Env, dir string, m share.Manifest, pinned bool) error {
	signature, meaning := "none", "It is not signed. That rules out damage only: anyone could have made it, or changed it and its manifest."
	if key := share.FormatKey(m.PublicKey); pinned {
		signature, meaning = "pinned", "It is signed by the key that you gave, "+key+": its holder made it, and nothing has changed since."
	} else if m.PublicKey != nil {
		signature, meaning = "unpinned", "It is signed by "+key+", a key that came with the bundle. That does not show who made it: "+
			"anyone could have changed it and signed it again. Get the key from its maker, and run 'agent-mail share verify --public-key KEY'."
	}
	return env.Print(struct {
		sharedBundle
		Signature string `json:"signature"`
	}{sharedBundle{Path: dir, Summary: m.Summary, PublicKey: m.PublicKey}, signature},
		fmt.Sprintf("%s matches its manifest: %s, exported %s.\n%s", render.Line(dir), render.Count(m.Messages, "message"), m.Created, meaning))
}

func shareDecryptCommand(env *cmdutil.Env) *cobra.Command {
	var identity, output string
	cmd := &cobra.Command{
		Use: "decrypt FILE", Short: "Unpack an encrypted bundle", Args: cmdutil.Arguments(1, 1),
		Example: "  agent-mail share decrypt bundle.zip.age --identity ~/.age/key.txt",
		RunE: func(cmd *cobra.Command, args []string) error {
			if identity == "" {
				return cmdutil.UsageError(cmd, "name your age key file with --identity")
			}
			if output == "" {
				var usual bool
				output, usual = strings.CutSuffix(args[0], share.EncryptedSuffix)
				if !usual {
					return errors.New("the file's name does not end in " + share.EncryptedSuffix + "; name a directory with --output")
				}
			}
			ctx, stop := untilInterrupted(cmd.Context())
			defer stop()
			m, err := share.Decrypt(ctx, args[0], identity, output)
			if err != nil {
				return err
			}
			return printVerified(env, output, m, false)
		},
	}
	cmd.Flags().StringVarP(&identity, "identity", "i", "", "the file with your age secret key")
	cmd.Flags().StringVarP(&output, "output", "o", "", "the directory to unpack into (default: FILE without .zip.age)")
	env.JSONFlag(cmd)
	return cmd
}
