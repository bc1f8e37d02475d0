package tool

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"time"

	"agentmail/daemon/api"
	"agentmail/daemon/api/render"
)

// A param is one field of a tool's arguments.
type param struct {
	name, about string
	kind        kind
	required    bool
	unlisted    bool
	options     []string
	fields      []param
	// slips are accepted for name, and are not in the schema.
	slips []string
	// record is what an id is the id of.
	record api.RecordKind
}

// A kind is a parameter's type in the schema, and what it arrives in Go as.
type kind int

const (
	text      kind = iota // string
	label                 // string, for which a number will do
	clearable             // *string, which may be empty
	texts                 // []string
	whole                 // int, not negative
	seconds               // time.Duration
	flag                  // bool
	id                    // int64; a string in the schema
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

// paramsOf reads the parameters that a struct declares.
func paramsOf(arguments reflect.Type) (params []param) {
	for _, field := range reflect.VisibleFields(arguments) {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		traits := listIn(field.Tag, "is")
		if name == "" || slices.Contains(traits, "result") {
			continue
		}
		p := param{
			name: name, about: field.Tag.Get("about"), required: slices.Contains(traits, "required"),
			options: listIn(field.Tag, "enum"), slips: listIn(field.Tag, "slips"), unlisted: slices.Contains(traits, "unlisted"),
		}
		p.takeType(field.Type, traits)
		params = append(params, p)
	}
	return params
}

func listIn(tag reflect.StructTag, key string) []string {
	if list := tag.Get(key); list != "" {
		return strings.Split(list, ",")
	}
	return nil
}

func (p *param) takeType(t reflect.Type, traits []string) {
	either := func(trait string, with, without kind) kind {
		if slices.Contains(traits, trait) {
			return with
		}
		return without
	}
	for _, record := range []api.RecordKind{api.OfMessage, api.OfClaim, api.OfTransfer} {
		if slices.Contains(traits, string(record)) {
			p.record = record
		}
	}
	optional := t.Kind() == reflect.Pointer
	if optional {
		t = t.Elem()
	}
	switch k := t.Kind(); {
	case t == reflect.TypeFor[time.Duration]():
		p.kind = seconds
	case t == reflect.TypeFor[api.Time]():
		p.kind = instant
	case t == reflect.TypeFor[json.RawMessage]():
		p.kind = anyJSON
	case t == reflect.TypeFor[api.Importance]():
		p.options = render.Each(api.Importances, func(i api.Importance) string { return string(i) })
	case p.record != "" && k == reflect.Slice:
		p.kind = either("integer", numbers, ids)
	case p.record != "":
		p.kind = either("integer", number, id)
	case k == reflect.String && optional:
		p.kind = clearable
	case k == reflect.String:
		p.kind = either("label", label, text)
	case k == reflect.Int:
		p.kind = whole
	case k == reflect.Bool:
		p.kind = flag
	case k == reflect.Struct:
		p.kind, p.fields = object, paramsOf(t)
	case k == reflect.Slice && t.Elem().Kind() == reflect.Struct:
		p.kind, p.fields = objects, paramsOf(t.Elem())
	case k == reflect.Slice && t.Elem().Kind() == reflect.String:
		p.kind = either("commas", oneOrMore, texts)
	default:
		panic("the parameter " + p.name + " has a type that no schema describes")
	}
}
