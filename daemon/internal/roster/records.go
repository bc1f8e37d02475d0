package roster

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"slices"
	"strings"

	"agentmail/configs"
	"agentmail/daemon/api"
	"agentmail/daemon/internal/store"
)

// Ref names an agent in a record.
func (a *Agent) Ref() api.AgentRef {
	ref := api.AgentRef{UID: a.UID, Name: a.Name, Project: a.Project.Key}
	if a.Session != nil && a.Owner == 0 {
		ref.Session = a.Session.Conversation
	}
	return ref
}

// An Importer finds or makes the agents and projects of one batch of records.
type Importer struct {
	*Call
	// Made counts the agents that it has made.
	Made  int
	found map[api.AgentRef]int64
}

// Project stores a project by its key.
func (im *Importer) Project(key string) (Project, error) {
	if err := api.CheckLine("its project", key, 4*api.MaxPattern); err != nil || key == "" {
		return Project{}, cmp.Or(err, api.Errorf(api.InvalidArgument, "it names no project"))
	}
	return im.Save(im.ProjectAt(api.Place{Project: key})), nil
}

// Agent returns the id of the agent that a record means. One that is new was last seen at the given time.
func (im *Importer) Agent(ref api.AgentRef, seen api.Time) (int64, error) {
	if id, ok := im.found[ref]; ok {
		return id, nil
	}
	return im.Profile(api.AgentRecord{AgentRef: ref, Seen: seen})
}

// Profile is [Importer.Agent] with what else is known of the agent.
func (im *Importer) Profile(r api.AgentRecord) (int64, error) {
	switch name := Fold(r.Name); {
	case r.Project == "" && name == Fold(api.Overseer):
		return OverseerID, nil
	case r.Project == "" && name == Fold(api.Postmaster):
		return PostmasterID, nil
	case r.UID+r.Session+name == "":
		return 0, api.Errorf(api.InvalidArgument, "it has an agent with no name")
	case r.UID != "" && store.Value[bool](im.Tx, "SELECT 1 FROM agents WHERE uid = ? AND project_id IS NULL", r.UID):
		return 0, api.Errorf(api.InvalidArgument, "it has an agent with the reserved id %q", r.UID)
	}
	project, err := im.Project(r.Project)
	if err = cmp.Or(err, api.CheckLine("an agent's id", r.UID+r.Session, 2*api.MaxLabel)); err != nil {
		return 0, err
	}
	if bare, machine, _ := strings.Cut(r.Name, "@"); configs.IsMachineName(machine) && strings.HasSuffix(r.UID, "@"+machine) {
		if mirror, err := im.Introduce(machine, api.Stamp{UID: strings.TrimSuffix(r.UID, "@"+machine), Name: bare}, project); err == nil {
			return mirror.ID, nil
		}
	}
	name := importedName(r.Name)
	a := first(im.agents("WHERE a.uid = ? AND a.project_id IS NOT NULL", r.UID))
	switch {
	case a == nil && r.UID+r.Session != "":
		a = cmp.Or(im.byConversation(r.UID), im.byConversation(r.Session))
	case a == nil:
		a = im.namedIn(project, name)
	}
	if a == nil {
		a = im.makeAgent(r, project, name)
	}
	if Fold(name) != "" && Fold(a.Name) != Fold(name) {
		im.addAddress(a, name, formerName) // those who knew it by that name can still use it
	}
	if im.found == nil {
		im.found = map[api.AgentRef]int64{}
	}
	im.found[r.AgentRef] = a.ID
	return a.ID, nil
}

// importedName makes a name safe to quote to a model: a word, or two as generated names are.
func importedName(name string) string {
	words := strings.FieldsFunc(strings.TrimPrefix(name, "cli:"), isOdd)
	name = strings.Join(words, "-")
	if len(words) == 2 && strings.IndexFunc(words[0]+words[1], func(r rune) bool { return r < 'A' || r == '_' }) < 0 {
		name = words[0] + " " + words[1]
	}
	name = name[:min(len(name), longestName)]
	if isReserved(name) {
		name += "-imported"
	}
	return name
}

func (im *Importer) makeAgent(r api.AgentRecord, project Project, name string) *Agent {
	if Fold(name) == "" || im.namedIn(project, name) != nil {
		name = im.generateName(project)
	}
	line := func(text string) string {
		text = strings.Join(strings.Fields(text), " ")
		return strings.ToValidUTF8(text[:min(len(text), api.MaxSubject)], "")
	}
	seen := min(im.Now, cmp.Or(r.Seen, r.Created, im.Now))
	id := im.Insert("INSERT INTO agents (uid, project_id, name, kept, created_at, seen_at) VALUES (?, ?, ?, 1, ?, ?)",
		cmp.Or(r.UID, NewUID()), project.ID, name, cmp.Or(r.Created, seen), seen)
	a := im.Call.Agent(id)
	a.Registered, a.Program, a.Model, a.Role, a.Task = r.Session == "", line(r.Program), line(r.Model), line(r.Role), line(r.Task)
	for _, capability := range r.Capabilities {
		a.Capabilities = strings.TrimPrefix(a.Capabilities+"\n"+line(capability), "\n")
	}
	if r.Inbound == api.Hold || r.Inbound == api.Refuse {
		a.Inbound = r.Inbound
	}
	if slices.Contains([]api.ContactPolicy{api.OpenToColleagues, api.ContactsOnly, api.BlockAll}, r.Contact) {
		a.Contact = r.Contact
	}
	im.Update(a)
	im.addAddress(a, name, currentName)
	if r.Session != "" {
		im.Exec("INSERT INTO conversations VALUES (?, ?, 0)", r.Session, id)
		im.SetSession(
			a,
			Session{
				AgentID:      id,
				Client:       line(r.Client),
				Conversation: r.Session,
				Checkout:     project.Key,
				Prompted:     true,
				Started:      a.Created,
				Ended:        max(1, seen),
			},
		)
	}
	im.Made++
	return a
}

// Imported returns the id that a record was given when it was imported, or zero.
// That outlasts the record, so that importing again does not bring back what was pruned.
func (c *Call) Imported(kind api.RecordKind, uid string) int64 {
	return store.Value[int64](c.Tx, "SELECT id FROM imported WHERE old_id = ? AND kind = ?", importKey(uid), string(kind))
}

// NoteImported remembers a record's new id.
func (c *Call) NoteImported(kind api.RecordKind, uid string, id int64) {
	c.Exec("INSERT OR IGNORE INTO imported (old_id, id, kind) VALUES (?, ?, ?)", importKey(uid), id, string(kind))
}

// importKey is the hash by which stores have always kept a uid.
func importKey(uid string) int64 {
	sum := sha256.Sum256([]byte(uid))
	return -int64(binary.BigEndian.Uint64(sum[:])>>2) - 1
}

// FindImported implements [api.FindImported].
func FindImported(c *Call, ref api.ImportedRef) (int64, error) {
	if id := c.Imported(ref.Kind, ref.UID); id != 0 {
		return id, nil
	}
	return 0, api.Errorf(api.NotFound,
		"that looks like an id from another tool, and no %s with it was imported; run 'agent-mail import', or use the number from a list", ref.Kind)
}
