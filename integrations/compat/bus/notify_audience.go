package bus

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"agentmail/daemon/api"
)

// UnmarshalJSON also notes which fields came, for [notification.checkAudience].
func (n *notification) UnmarshalJSON(data []byte) error {
	type fields notification
	if err := json.Unmarshal(data, (*fields)(n)); err != nil {
		return err
	}
	note := func(name string, value gjson.Result) {
		if strings.TrimSpace(value.String()) == "" {
			n.given.Blank = append(n.given.Blank, name)
		} else {
			n.given.Filled = append(n.given.Filled, name)
		}
	}
	known := []string{"origin"} // the session bus's clients send it, and we decide it ourselves
	for field := range reflect.TypeFor[fields]().Fields() {
		known = append(known, field.Tag.Get("json"))
	}
	for key, value := range gjson.ParseBytes(data).ForEach {
		if i := slices.IndexFunc(known, func(name string) bool { return strings.EqualFold(name, key.Str) }); i >= 0 {
			note(known[i], value)
		} else {
			n.given.Unknown = append(n.given.Unknown, key.Str)
		}
	}
	if to, named := n.Meta["toSession"]; named {
		note("meta.toSession", gjson.Result{Type: gjson.String, Str: to})
	}
	return nil
}

func (n notification) checkAudience() error {
	return api.Scope{
		Named: []string{"to", "meta.toSession"}, Implied: []string{"replyTo"}, Advice: `give to as an agent's name, or as "broadcast" for the whole project`,
	}.Check(n.given)
}
