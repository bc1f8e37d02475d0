// Package share makes a static copy of the mail that can be handed to others:
// a bundle, which is a directory that opens in a browser with no server.
//
// [Export] writes one, [Verify] checks one and [Decrypt] unpacks one that was
// encrypted. Nothing reaches a bundle except through a scrubber, and a bundle
// replaces only another bundle. It imports daemon/web, for the page, and the leaves.
package share

import (
	"context"
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"

	"filippo.io/age"

	"agentmail/daemon/api"
)

// A Preset says how much is scrubbed.
type Preset string

// The presets.
const (
	// Standard removes secrets.
	Standard Preset = "standard"
	// Strict removes bodies and attachments too.
	Strict Preset = "strict"
)

// Check reports whether there is such a preset.
func (p Preset) Check() error {
	if p != Standard && p != Strict {
		return fmt.Errorf("there is no scrub preset %q; use standard or strict", p)
	}
	return nil
}

// Choices are what an update repeats. With no projects and no product, all mail is exported.
type Choices struct {
	Projects []Project `json:"projects,omitzero"`
	Product  string    `json:"product,omitzero"`
	Preset   Preset    `json:"scrub_preset"`
}

// A Project is recorded without its key, which is a path on the user's machine.
type Project struct {
	Label  string `json:"label"`
	Digest string `json:"digest"`
}

// The time is hashed too, so that guessing at paths is not enough to confirm one.
func digestOf(p api.ProjectInfo) string {
	return fmt.Sprintf("%.12x", sha256.Sum256([]byte(p.Created.String()+p.Key)))
}

// Choose resolves the projects that the user named.
func Choose(ctx context.Context, service api.Service, refs []api.ProjectRef) ([]Project, error) {
	known, err := api.ListProjects.Call(ctx, service, api.Caller{}, api.None{})
	if err != nil {
		return nil, err
	}
	var chosen []Project
	for _, ref := range refs {
		found, err := api.FindProject.Call(ctx, service, api.Caller{}, ref)
		if err != nil {
			return nil, err
		}
		i := slices.IndexFunc(known, func(p api.ProjectInfo) bool { return p.Key == found.Key })
		if i < 0 {
			return nil, fmt.Errorf("%s has never had mail; name another project", found.Key)
		}
		if p := (Project{known[i].Label, digestOf(known[i])}); !slices.Contains(chosen, p) {
			chosen = append(chosen, p)
		}
	}
	return chosen, nil
}

// Options describe an export.
type Options struct {
	Choices
	// Output is the bundle's directory or, with Recipients, the encrypted file.
	Output     string
	Recipients []age.Recipient
	// Key signs the bundle, unless it is nil.
	Key ed25519.PrivateKey
	// Secrets are removed wherever they appear, and Home is shortened to ~.
	Secrets []string
	Home    string
	Now     api.Time
}

// Export writes a bundle. If it fails, whatever was at the output is unchanged.
func Export(ctx context.Context, service api.Service, o Options) (Manifest, error) {
	if err := o.Preset.Check(); err != nil {
		return Manifest{}, err
	}
	projects, err := api.ListProjects.Call(ctx, service, api.Caller{}, api.None{})
	if err != nil {
		return Manifest{}, err
	}
	scopes, err := o.scopes(projects)
	if err != nil {
		return Manifest{}, err
	}
	var out destination
	if len(o.Recipients) > 0 {
		out, err = newEncrypted(o.Output, o.Recipients)
	} else {
		out, err = newFolder(o.Output)
	}
	if err != nil {
		return Manifest{}, err
	}
	defer out.discard()

	e := &exporter{
		service: service, out: out, scrub: newScrubber(o.Secrets, o.Home, projects),
		manifest: Manifest{Format: format, Files: map[string]string{}, Summary: Summary{Created: o.Now, Choices: o.Choices}},
		seen:     map[int64]bool{}, threads: map[string]int{},
	}
	e.manifest.Product, e.manifest.Projects = e.scrub.text(o.Product), slices.Clone(o.Projects)
	for _, p := range projects {
		if at := slices.IndexFunc(o.Projects, func(chosen Project) bool { return chosen.Digest == digestOf(p) }); at >= 0 {
			e.manifest.Projects[at].Label = e.scrub.label(p.Key)
		}
	}
	for _, scope := range scopes {
		if err := e.addMail(ctx, scope); err != nil {
			return Manifest{}, err
		}
	}
	if err := e.finish(o.Key); err != nil {
		return Manifest{}, err
	}
	return e.manifest, out.commit()
}

func (c Choices) scopes(known []api.ProjectInfo) ([]api.ProjectRef, error) {
	var scopes []api.ProjectRef
	for _, chosen := range c.Projects {
		i := slices.IndexFunc(known, func(p api.ProjectInfo) bool { return digestOf(p) == chosen.Digest })
		if i < 0 {
			return nil, fmt.Errorf("the project %q of that bundle is not in this store; choose afresh with 'agent-mail share export'", chosen.Label)
		}
		scopes = append(scopes, api.ProjectRef{Name: known[i].Key, Exact: true})
	}
	if c.Product != "" || len(scopes) == 0 {
		scopes = append(scopes, api.ProjectRef{Product: c.Product})
	}
	return scopes, nil
}

// An exporter holds one part of the mail at a time, however much there is.
type exporter struct {
	service  api.Service
	out      destination
	scrub    *scrubber
	manifest Manifest
	// seen keeps mail between two chosen projects from appearing twice.
	seen map[int64]bool
	// threads numbers them, by the UID of their first message.
	threads map[string]int
	part    part
	parts   int
}

// A part is some messages, split by when the page needs them: at once, for a search, and to show a thread.
type part struct {
	heads   []head
	texts   []string
	details []detail
	size    int
}

const (
	partMessages = 1000
	partBytes    = 2 << 20
)

func (e *exporter) addMail(ctx context.Context, scope api.ProjectRef) error {
	for req := (api.ExportRequest{Project: scope, Limit: partMessages}); ; {
		page, err := api.Export.Call(ctx, e.service, api.Caller{}, req)
		if err != nil || len(page.Messages) == 0 {
			return err
		}
		for _, record := range page.Messages {
			req.After = record.ID
			if e.seen[record.ID] {
				continue
			}
			e.seen[record.ID] = true
			if err := e.addMessage(ctx, record); err != nil {
				return err
			}
			if len(e.part.heads) >= partMessages || e.part.size >= partBytes {
				if err := e.flush(); err != nil {
					return err
				}
			}
		}
	}
}

func (e *exporter) flush() error {
	if len(e.part.heads) == 0 {
		return nil
	}
	for kind, value := range map[string]any{"list": e.part.heads, "text": e.part.texts, "mail": e.part.details} {
		if err := e.putData(fmt.Sprint(kind, "-", e.parts), value); err != nil {
			return err
		}
	}
	e.part = part{}
	e.parts++
	return nil
}

// putData writes a value as a script, the only kind of file that a page opened from disk may load.
func (e *exporter) putData(name string, value any) error {
	encoded, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return e.put("data/"+name+".js", fmt.Appendf(nil, "mailData(%q, %s);\n", name, encoded))
}

func (e *exporter) put(name string, data []byte) error {
	if _, written := e.manifest.Files[name]; written {
		return nil // an attachment that was sent before
	}
	e.manifest.Files[name] = hash(data)
	return e.out.put(name, data)
}

func (e *exporter) finish(key ed25519.PrivateKey) error {
	if err := e.flush(); err != nil {
		return err
	}
	e.manifest.Threads, e.manifest.Removed.Secrets, e.manifest.Removed.Paths = len(e.threads), e.scrub.secrets, e.scrub.paths
	about := struct {
		Summary
		Parts int `json:"parts"`
	}{e.manifest.Summary, e.parts}
	if err := e.putData("about", about); err != nil {
		return err
	}
	page, err := viewerFiles()
	if err != nil {
		return err
	}
	for name, data := range page {
		if err := e.put(name, data); err != nil {
			return err
		}
	}
	return e.manifest.seal(e.out, key)
}
