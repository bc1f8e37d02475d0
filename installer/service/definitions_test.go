package service_test

import (
	"encoding/xml"
	"errors"
	"io"
	"reflect"
	"strings"
	"testing"

	"agentmail/installer/service"
)

const odd = `/Users/a b/<R&D> "it's" {{Path}} --> é`

var awkward = service.Service{Exe: odd + "/agent-mail", Env: []string{"AGENT_MAIL_HOME=" + odd + "=1"}, Store: odd + "/mail.db", Log: odd + "/log"}

type element struct {
	XMLName  xml.Name
	Text     string    `xml:",chardata"`
	Children []element `xml:",any"`
}

// value reads a property list's element. A scalar comes with its type, as in "integer 1".
func (e element) value(t *testing.T) any {
	switch e.XMLName.Local {
	case "dict":
		dict := map[string]any{}
		for i := 0; i < len(e.Children); i += 2 {
			if e.Children[i].XMLName.Local != "key" || i+1 == len(e.Children) {
				t.Fatalf("element %d of a dict is not a key with a value", i)
			}
			dict[e.Children[i].Text] = e.Children[i+1].value(t)
		}
		return dict
	case "array", "plist":
		var list []any
		for _, child := range e.Children {
			list = append(list, child.value(t))
		}
		return list
	}
	return strings.TrimSpace(e.XMLName.Local + " " + e.Text)
}

func TestPlistHasOurKeysAndEscapesPaths(t *testing.T) {
	var plist element
	decoder := xml.NewDecoder(strings.NewReader(awkward.Plist()))
	if err := decoder.Decode(&plist); err != nil {
		t.Fatal(err)
	}
	if err := decoder.Decode(new(element)); !errors.Is(err, io.EOF) {
		t.Fatalf("something follows the plist: %v", err)
	}
	want := []any{map[string]any{
		"Label":                "string agent-mail",
		"ProgramArguments":     []any{"string " + awkward.Exe, "string daemon", "string --service"},
		"ProcessType":          "string Interactive",
		"EnvironmentVariables": map[string]any{"AGENT_MAIL_HOME": "string " + odd + "=1"},
		"RunAtLoad":            "true",
		"KeepAlive":            "true",
		"ThrottleInterval":     "integer 1",
		"Umask":                "integer 63",
		"StandardErrorPath":    "string " + awkward.Log,
	}}
	if got := plist.value(t); !reflect.DeepEqual(got, want) {
		t.Fatalf("the plist holds\n%q\nwant\n%q", got, want)
	}
}

// The library reads a definition as a template, and leaves an empty file if that fails.
func TestDefinitionsHoldNoTemplateAction(t *testing.T) {
	for _, definition := range []string{awkward.Plist(), awkward.Unit()} {
		if strings.Contains(definition, "{{") {
			t.Errorf("found {{ in:\n%s", definition)
		}
	}
}
