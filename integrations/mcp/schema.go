package mcp

import (
	"agentmail/daemon/api"
	"agentmail/integrations/mcp/mailbox"
)

type param struct {
	name     string
	kind     kind
	about    string
	required bool
	options  []string
	fields   []param
	// slips are names that models give it by mistake, where ignoring one would do harm
	// and still succeed. They are accepted, and not in the schema.
	slips []string
}

// A kind is a parameter's type in the schema, and what it arrives in Go as.
type kind int

const (
	text      kind = iota // string
	label                 // string, for which a number will do
	clearable             // string, which may be empty
	texts                 // []string
	whole                 // int, not negative
	seconds               // time.Duration
	flag                  // bool
	id                    // int64; a string in the schema, as the session bus has it
	ids                   // []int64
	number                // int64: an id that is a number in the schema
	numbers               // []int64
	instant               // api.Time
	object                // a struct of the param's fields
	objects               // a slice of them
	oneOrMore             // []string; a string in the schema, with commas between them
	anyJSON               // json.RawMessage; an object in the schema
)

func (k kind) isList() bool { return k == texts || k == oneOrMore || k == ids || k == numbers }

type schema struct {
	Type        string            `json:"type"`
	Description string            `json:"description,omitzero"`
	Enum        []string          `json:"enum,omitzero"`
	Items       *schema           `json:"items,omitzero"`
	Properties  map[string]schema `json:"properties,omitzero"`
	Required    []string          `json:"required,omitzero"`
}

// schemaOf writes a schema by hand, with one type to a property: model APIs
// reject the unions and references that generated ones have.
func schemaOf(params []param) schema {
	input := schema{Type: "object", Properties: map[string]schema{}}
	for _, p := range params {
		property := schema{Type: "string", Enum: p.options}
		switch p.kind {
		case whole, seconds:
			property.Type = "number"
		case number:
			property.Type = "integer"
		case flag:
			property.Type = "boolean"
		case ids, texts:
			property.Type, property.Items = "array", &schema{Type: "string"}
		case numbers:
			property.Type, property.Items = "array", &schema{Type: "integer"}
		case anyJSON:
			property.Type = "object"
		case object:
			property = schemaOf(p.fields)
		case objects:
			property.Type, property.Items = "array", new(schemaOf(p.fields))
		}
		property.Description = p.about
		input.Properties[p.name] = property
		if p.required {
			input.Required = append(input.Required, p.name)
		}
	}
	return input
}

func importanceParam(name string) param {
	return param{name: name, options: mailbox.Each(api.Importances, func(i api.Importance) string { return string(i) })}
}

func required(name string, k kind) param { return param{name: name, kind: k, required: true} }
