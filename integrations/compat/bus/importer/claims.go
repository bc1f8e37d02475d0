package importer

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"agentmail/daemon/api"
)

const recoveries = "forced-recoveries.jsonl"

// A ledger holds each claim once, by its id. The bus deleted those that ended,
// so they are remade from the transfers and recoveries that mention them.
type ledger map[string]*api.ClaimRecord

// readClaims returns the claims oldest first, which is who wins if two now conflict.
func (r *reader) readClaims() (all []api.ClaimRecord) {
	claims := ledger{}
	for _, kind := range []struct {
		pattern string
		read    func(ledger, gjson.Result, place) error
	}{{"claims/*/*.json", r.readClaim}, {"work/*/*.json", r.readLease}, {"transfers/*.json", r.readTransfer}} {
		for file, record := range r.documents(kind.pattern) {
			if err := r.enter(claims, record, kind.read); err != nil {
				r.skip(file, 0, err.Error())
			}
		}
	}
	if _, err := os.Stat(r.path(recoveries)); err == nil {
		for l, record := range r.records(recoveries) {
			if err := r.enter(claims, record, readRecovery); err != nil {
				r.skip(recoveries, l.number, err.Error())
			}
		}
	}
	for _, k := range claims {
		slices.SortStableFunc(k.Transfers, func(a, b api.TransferRecord) int { return cmp.Compare(a.Created, b.Created) })
		all = append(all, *k)
	}
	slices.SortFunc(all, func(a, b api.ClaimRecord) int {
		return cmp.Or(cmp.Compare(a.Claim.Created, b.Claim.Created), cmp.Compare(a.UID, b.UID))
	})
	return all
}

func (r *reader) enter(claims ledger, record gjson.Result, read func(ledger, gjson.Result, place) error) error {
	at := r.placeOf(record.Get("project"))
	if at.Project == "" || claimID(record) == "" {
		return errors.New("it has no id, or no project")
	}
	return read(claims, record, at)
}

func claimID(record gjson.Result) string {
	return cmp.Or(idOf(record.Get("coordinationId")), idOf(record.Get("id")))
}

func (r *reader) owner(owner gjson.Result, at place, when api.Time) api.AgentRef {
	name := label(owner.Get("label"))
	if id := label(owner.Get("sessionId")); id != "" {
		s := r.meet(id, at.Project, when)
		s.Name = cmp.Or(s.Name, name)
		return api.AgentRef{Session: id, Project: s.Project}
	}
	return api.AgentRef{Name: cmp.Or(name, label(owner.Get("id")), "unknown"), Project: at.Project}
}

// hold enters a claim that is still in force.
func (r *reader) hold(claims ledger, record gjson.Result, at place, k api.Claim) {
	k.Created, k.Updated, k.Revision = timeOf(record.Get("createdAt")), timeOf(record.Get("updatedAt")), int(record.Get("revision").Int())
	id := claimID(record)
	claims[id] = &api.ClaimRecord{UID: id, Project: at.Project, Claim: k, Owner: r.owner(record.Get("owner"), at, max(k.Created, k.Updated))}
}

func (r *reader) readClaim(claims ledger, record gjson.Result, at place) error {
	var k api.Claim
	switch record.Get("type").Str {
	case "experiment":
		notebook, inside := at.within(record.Get("notebook").Str)
		if !inside {
			return errors.New("its notebook is outside its project")
		}
		k = api.Claim{Kind: api.ExperimentClaim, Type: notebook, Source: filepath.Join(at.Checkout, notebook), Key: label(record.Get("experimentId"))}
		if number := record.Get("number").Int(); k.Key == "" && number > 0 {
			k.Key = fmt.Sprintf("EXP-%03d", number)
		}
	case "path":
		k.Kind = api.PathClaim
		// Beside a list, the record's own path is only the whole project.
		targets := []gjson.Result{record}
		if record.Get("paths").Exists() {
			targets = record.Get("paths").Array()
		}
		for _, target := range targets {
			was := target.Get("path").Str
			path, inside := at.within(was)
			if was == "" || !inside {
				return fmt.Errorf("%.200q is no path in its project", was)
			}
			kind := api.FilePath
			if target.Get("pathType").Str == string(api.DirectoryPath) {
				kind = api.DirectoryPath
			}
			k.Paths = append(k.Paths, api.Path{Checkout: at.Checkout, Path: path, Kind: kind})
		}
	default:
		return errors.New("it is not a claim")
	}
	r.hold(claims, record, at, k)
	return nil
}

func (r *reader) readLease(claims ledger, record gjson.Result, at place) error {
	resource := record.Get("resource")
	k := api.Claim{
		Kind: api.WorkLease, Type: note(resource.Get("type"), api.MaxLabel), Key: note(resource.Get("key"), api.MaxLabel),
		Label: note(resource.Get("label"), api.MaxNote/2), Activity: note(record.Get("activity"), api.MaxNote/2),
	}
	if k.Type == "" || k.Key == "" {
		return errors.New("it is not a lease")
	}
	if source := resource.Get("sourcePath").Str; source != "" {
		if path, inside := at.within(source); inside {
			k.Source = filepath.Join(at.Checkout, path)
		}
	}
	if state := record.Get("state").Str; state == "waiting" {
		k.State = state
	}
	r.hold(claims, record, at, k)
	return nil
}

func (r *reader) readTransfer(claims ledger, record gjson.Result, at place) error {
	kind, key := note(record.Get("resourceType"), api.MaxLabel), note(record.Get("resourceKey"), api.MaxLabel)
	if kind == "" || key == "" || !record.Get("requester").IsObject() {
		return errors.New("it is not a transfer")
	}
	t := api.TransferRecord{
		Revision: int(record.Get("expectedRevision").Int()), Status: label(record.Get("status")),
		Reason: note(record.Get("reason"), api.MaxNote), Response: note(record.Get("response"), api.MaxNote),
		Created: timeOf(record.Get("createdAt")), Deadline: timeOf(record.Get("deadline")), Resolved: timeOf(record.Get("resolvedAt")),
	}
	t.Holder, t.Requester = r.owner(record.Get("expectedOwner"), at, t.Created), r.owner(record.Get("requester"), at, t.Created)
	id := claimID(record)
	if claims[id] == nil {
		claims[id] = &api.ClaimRecord{UID: id, Project: at.Project, Claim: api.Claim{
			Kind: api.WorkLease, Type: kind, Key: key, Created: t.Created, End: &api.ClaimEnd{},
		}}
	}
	k := claims[id]
	k.Transfers = append(k.Transfers, t)
	if k.Claim.End != nil {
		k.Claim.Created = min(k.Claim.Created, t.Created)
		if last := max(t.Created, t.Resolved); last >= k.Claim.End.Time {
			k.Claim.End.Time, k.Owner = last, t.Holder
			if t.Status == "accepted" || t.Status == "timed-out" {
				k.Owner = t.Requester
			}
		}
	}
	return nil
}

func readRecovery(claims ledger, record gjson.Result, at place) error {
	id, when := claimID(record), timeOf(record.Get("at"))
	end := &api.ClaimEnd{Time: when, How: "forced", By: label(record.Get("recoveredBy")), Authority: note(record.Get("authority"), api.MaxNote)}
	if known := claims[id]; known != nil {
		if known.Claim.End != nil { // the log was written first, so one still on file was never removed
			known.Claim.End = end
		}
		return nil
	}
	// All that was logged of the resource is its label.
	what := record.Get("resourceLabel")
	k := api.Claim{Kind: api.ClaimKind(record.Get("kind").Str), Created: when, End: end}
	switch k.Kind {
	case api.PathClaim:
		if path, inside := at.within(what.Str); inside && filepath.IsAbs(what.Str) {
			k.Paths = []api.Path{{Checkout: at.Checkout, Path: path, Kind: api.FilePath}}
		} else {
			k.Reason = note(what, api.MaxNote)
		}
	case api.WorkLease:
		k.Type, k.Key = cmp.Or(note(record.Get("resourceType"), api.MaxLabel), "unknown"), cmp.Or(note(what, api.MaxLabel), "unknown")
	case api.ExperimentClaim:
		k.Key, _, _ = strings.Cut(label(what), " ")
	default:
		return errors.New("it is not a recovery")
	}
	owner := api.AgentRef{Name: cmp.Or(label(record.Get("ownerLabel")), "unknown"), Project: at.Project}
	claims[id] = &api.ClaimRecord{UID: id, Project: at.Project, Claim: k, Owner: owner}
	return nil
}

// note is [plain] with a limit in characters, as claims have.
func note(value gjson.Result, most int) string {
	text := []rune(plain(value, 4*most))
	return string(text[:min(len(text), most)])
}
