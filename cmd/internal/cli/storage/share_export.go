package storage

import (
	"context"
	"crypto/ed25519"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"agentmail/cmd/internal/cli/cmdutil"
	"agentmail/daemon/api"
	"agentmail/daemon/api/render"
	"agentmail/daemon/web/share"
	"agentmail/integrations/resolve"
)

type shareOptions struct {
	output, product, preset, signingKey string
	projects, recipients                []string
}

// A sharedBundle is what the share commands print with --json.
type sharedBundle struct {
	Path string `json:"path"`
	share.Summary
	PublicKey ed25519.PublicKey `json:"public_key,omitzero"`
	Encrypted bool              `json:"encrypted"`
}

func shareExportCommand(env *cmdutil.Env) *cobra.Command {
	var o shareOptions
	cmd := &cobra.Command{
		Use: "export", Short: "Write a scrubbed, searchable copy of the mail", Args: cmdutil.NoArguments,
		Long: "Write a bundle: a directory whose index.html opens in a browser. It holds every project's mail unless you choose some.\n" +
			"Secrets are found by their shape, so read a bundle before you hand it on.",
		Example: "  agent-mail share export --output ./bundle --project .\n" +
			"  agent-mail share export --output ./bundle --signing-key ~/keys/signing.key --age-recipient age1...",
		RunE: func(cmd *cobra.Command, _ []string) error {
			if o.output == "" {
				return cmdutil.UsageError(cmd, "name a directory with --output")
			}
			// An unset shell variable must not widen the export, or leave it unsigned.
			for name, empty := range map[string]bool{"project": slices.Contains(o.projects, ""), "product": o.product == "", "signing-key": o.signingKey == ""} {
				if empty && cmd.Flags().Changed(name) {
					return cmdutil.UsageError(cmd, "--%s is empty; give it a value, or leave it out", name)
				}
			}
			_, err := shareExport(cmd.Context(), env, o)
			return err
		},
	}
	f := cmd.Flags()
	f.StringVarP(&o.output, "output", "o", "", "the bundle's directory; if encrypted, OUTPUT.zip.age is written instead")
	f.StringArrayVar(&o.projects, "project", nil, "export this project, by path or name; may be repeated")
	f.StringVar(&o.product, "product", "", "export this product's projects")
	f.StringVar(&o.preset, "scrub-preset", string(share.Standard), "standard removes secrets; strict also bodies and attachments")
	f.StringVar(&o.signingKey, "signing-key", "", "sign with this Ed25519 key file, which is made if it is missing")
	f.StringArrayVar(&o.recipients, "age-recipient", nil, "encrypt to this age public key; may be repeated")
	env.JSONFlag(cmd)
	return cmd
}

func shareExport(ctx context.Context, env *cmdutil.Env, o shareOptions) (bundle sharedBundle, err error) {
	export := share.Options{Output: o.output, Choices: share.Choices{Product: o.product, Preset: share.Preset(o.preset)}}
	if err := export.Preset.Check(); err != nil {
		return bundle, err
	}
	if export.Recipients, err = share.ParseRecipients(o.recipients); err != nil {
		return bundle, err
	}
	if export.Projects, err = chooseProjects(ctx, env, o.projects); err != nil {
		return bundle, err
	}
	if len(o.recipients) > 0 {
		folder := strings.TrimSuffix(filepath.Clean(o.output), share.EncryptedSuffix)
		export.Output = folder + share.EncryptedSuffix
		if _, err := share.Open(folder); err == nil {
			env.Note("warning: %s is an earlier bundle that is not encrypted; remove it if it should not stay", folder)
		}
	}
	if o.signingKey != "" {
		if export.Key, err = signingKey(env, o.signingKey, export.Output); err != nil {
			return bundle, err
		}
	}
	return writeBundle(ctx, env, export)
}

func chooseProjects(ctx context.Context, env *cmdutil.Env, names []string) ([]share.Project, error) {
	store, err := env.Connect()
	if err != nil {
		return nil, err
	}
	var refs []api.ProjectRef
	for _, name := range names {
		refs = append(refs, resolve.ProjectRef(name))
	}
	return share.Choose(ctx, store, refs)
}

func shareUpdateCommand(env *cmdutil.Env) *cobra.Command {
	var keyFile string
	cmd := &cobra.Command{
		Use: "update BUNDLE", Short: "Export again, with a bundle's own choices", Args: cmdutil.Arguments(1, 1),
		Long:    "Replace a bundle with a new export of the same projects and preset. A signed one is signed again with the same key, or left alone.",
		Example: "  agent-mail share update ./bundle",
		RunE: func(cmd *cobra.Command, args []string) error {
			m, err := share.Open(args[0])
			if err != nil {
				return err
			}
			export := share.Options{Output: args[0], Choices: m.Choices}
			if m.PublicKey != nil {
				export.Key, err = sameSigningKey(env, keyFile, m.PublicKey)
			} else if keyFile != "" {
				export.Key, err = signingKey(env, keyFile, args[0])
			}
			if err == nil {
				_, err = writeBundle(cmd.Context(), env, export)
			}
			return err
		},
	}
	cmd.Flags().StringVar(&keyFile, "signing-key", "", "the key file (default: where the bundle's key was last used from)")
	env.JSONFlag(cmd)
	return cmd
}

func writeBundle(ctx context.Context, env *cmdutil.Env, o share.Options) (bundle sharedBundle, err error) {
	store, err := env.Connect()
	if err != nil {
		return bundle, err
	}
	if o.Secrets, err = ownSecrets(ctx, env); err != nil {
		return bundle, err
	}
	o.Home, o.Now = os.Getenv("HOME"), api.At(time.Now())
	ctx, stop := untilInterrupted(ctx)
	defer stop()
	m, err := share.Export(ctx, store, o)
	if err != nil {
		return bundle, err
	}
	bundle = sharedBundle{o.Output, m.Summary, m.PublicKey, len(o.Recipients) > 0}
	return bundle, env.Print(bundle, bundle.report())
}

// ownSecrets gathers the secrets that we were configured with.
func ownSecrets(ctx context.Context, env *cmdutil.Env) ([]string, error) {
	store, err := env.Connect()
	if err != nil {
		return nil, err
	}
	secrets, err := store.Paths.Secrets()
	if err != nil {
		return nil, fmt.Errorf("not exported, since the secrets to remove are not known: %w", err)
	}
	// The daemon's environment may set a token that ours does not.
	if token, err := api.GetToken.Call(ctx, store.Daemon(), api.Caller{}, api.None{}); err == nil {
		secrets = append(secrets, token.Token)
	}
	return secrets, nil
}

// contents says what is in the bundle, in a few words.
func (b sharedBundle) contents() string {
	var scope []string
	for _, p := range b.Projects {
		scope = append(scope, p.Label)
	}
	if b.Product != "" {
		scope = append(scope, "the product "+b.Product)
	}
	if scope == nil {
		scope = []string{"all projects"}
	}
	return render.Line(
		fmt.Sprintf("%s and %s from %s", render.Count(b.Messages, "message"), render.Count(b.Attachments, "attachment"), strings.Join(scope, ", ")))
}

func (b sharedBundle) report() string {
	var removed []string
	for _, kind := range slices.Sorted(maps.Keys(b.Removed.Secrets)) {
		removed = append(removed, render.Count(b.Removed.Secrets[kind], kind))
	}
	count := func(n int, format, noun string) {
		if n > 0 {
			removed = append(removed, fmt.Sprintf(format, render.Count(n, noun)))
		}
	}
	count(b.Removed.Bodies, "the text of %s", "message")
	count(len(b.Removed.Attachments), "%s", "attachment")
	count(b.Removed.Paths, "the home directory in %s", "path")
	count(b.Removed.Notices, "%s from agent-mail itself", "notice")
	if removed == nil {
		removed = []string{"nothing"}
	}
	lines := []string{
		fmt.Sprintf("Exported %s to %s.", b.contents(), b.Path),
		fmt.Sprintf("The %s scrub removed %s.", b.Preset, strings.Join(removed, ", ")),
	}
	const mostListed = 20
	for i, file := range b.Removed.Attachments {
		if i == mostListed {
			lines = append(lines, "  manifest.json lists the rest.")
			break
		}
		lines = append(lines, fmt.Sprintf("  Left out %q of message %d: %s.", file.Name, file.Message, file.Reason))
	}
	if b.PublicKey == nil {
		lines = append(lines, "It is not signed.")
	} else {
		lines = append(lines, "It is signed. Give readers its public key by another route: "+share.FormatKey(b.PublicKey))
	}
	if b.Encrypted {
		lines = append(lines, "It is encrypted. A recipient opens it with 'agent-mail share decrypt'.")
	} else {
		lines = append(lines, "A scrub misses secrets of unusual shape, so read it before you share it: "+filepath.Join(b.Path, "index.html"))
	}
	return render.Lines(lines, "", render.Line)
}
