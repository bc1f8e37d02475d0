package tool

import (
	"context"
	"encoding/json"
	"math"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"agentmail/daemon/api"
	"agentmail/integrations/harness"
)

// A conformer checks arguments, and puts them in the form that a handler decodes.
// It drops unknown ones, and forgives the slips that models make.
type conformer struct {
	ctx context.Context
	// store knows the ids of imported records.
	store api.Service
}

func (c conformer) object(owner string, params []param, given gjson.Result) (json.RawMessage, error) {
	if given.Type != gjson.Null && !given.IsObject() {
		return nil, api.Errorf(api.InvalidArgument, "the arguments of %s must be an object, not %.60s; give each by its name", owner, given.Raw)
	}
	conformed := map[string]json.RawMessage{}
	for _, p := range params {
		value := given.Get(p.name)
		for _, slip := range p.slips {
			if other := given.Get(slip); p.isBlank(value) && !p.isBlank(other) {
				value = other
			}
		}
		if value.Type == gjson.Null || (saysNothing(value) && p.kind != clearable) {
			if p.required {
				return nil, api.Errorf(api.InvalidArgument, "%s needs the argument %s; call again with it", owner, p.described())
			}
			continue
		}
		var err error
		if conformed[p.name], err = c.value(p, value); err != nil {
			return nil, err
		}
	}
	return json.Marshal(conformed)
}

// described is a parameter's name, with whatever the schema says of its value.
func (p param) described() string {
	switch {
	case p.options != nil:
		return p.name + " (one of " + strings.Join(p.options, ", ") + ")"
	case p.about != "":
		return p.name + " (" + p.about + ")"
	}
	return p.name
}

func (c conformer) value(p param, value gjson.Result) (json.RawMessage, error) {
	if p.kind.isList() && p.isBlank(value) {
		return json.RawMessage("[]"), nil
	}
	if p.record != "" {
		return c.ids(p, value)
	}
	if p.kind != object && p.kind != objects {
		raw, wanted := p.kind.conform(value)
		if raw == "" {
			return nil, api.Errorf(api.InvalidArgument, "the argument %s must be %s, not %.60s", p.name, wanted, value.Raw)
		}
		return json.RawMessage(raw), nil
	}
	switch written := gjson.Parse(value.Str); {
	case gjson.Valid(value.Str) && (written.Get(p.fields[0].name).Exists() || (written.IsArray() && p.kind == objects)):
		value = written
	case p.kind == object && value.Type == gjson.String: // a bare text stands for the first field
		value = gjson.Parse(`{"` + p.fields[0].name + `":` + value.Raw + "}")
	}
	if p.kind == object {
		return c.object(p.name, p.fields, value)
	}
	items := []json.RawMessage{}
	for _, item := range value.Array() { // of a lone object, itself
		conformed, err := c.object("each of "+p.name, p.fields, item)
		if err != nil {
			return nil, err
		}
		items = append(items, conformed)
	}
	return json.Marshal(items)
}

// conform returns the value as JSON of the right type, or "" and what was wanted.
func (k kind) conform(value gjson.Result) (raw, wanted string) {
	scalar := strings.TrimSpace(value.String())
	amount, err := strconv.ParseFloat(scalar, 64)
	isNumber := err == nil && amount >= 0 && amount <= math.MaxInt32
	switch k {
	case text, label, clearable:
		if value.Type == gjson.String || (k == label && value.Type == gjson.Number) {
			return harness.JSON(value.String()), ""
		}
		return "", "a string"
	case anyJSON:
		if gjson.Valid(value.Str) { // written out as a string
			return value.Str, ""
		}
		return value.Raw, ""
	case texts, oneOrMore:
		// A list may be written out as a string, but "[id]" and "[1]" are names of files.
		if written := gjson.Parse(scalar); gjson.Valid(scalar) && written.IsArray() && written.Get("0").Type == gjson.String {
			value = written
		}
		if k == oneOrMore && value.Type == gjson.String {
			return harness.JSON(strings.Split(value.Str, ",")), ""
		}
		return text.conformEach(value), "a list of strings"
	case whole:
		if isNumber && amount == math.Trunc(amount) {
			return strconv.Itoa(int(amount)), ""
		}
		return "", "a whole number from 0 up"
	case seconds:
		if isNumber {
			return strconv.FormatInt(int64(amount*1e9), 10), ""
		}
		return "", "a number of seconds from 0 up"
	case flag:
		if on, err := strconv.ParseBool(scalar); err == nil {
			return strconv.FormatBool(on), ""
		}
		return "", "true or false"
	}
	if at, err := api.ParseTime(scalar); err == nil {
		return harness.JSON(at), ""
	}
	return "", "a time such as 2030-01-31T12:00:00Z"
}

// ids reads an id, or a list of them.
func (c conformer) ids(p param, value gjson.Result) (json.RawMessage, error) {
	items, wanted := []gjson.Result{value}, "an id, the number that starts a row of a list"
	if p.kind.isList() {
		list := value
		if value.Type == gjson.String && gjson.Valid(value.Str) {
			list = gjson.Parse(value.Str) // written out as a string
		}
		items, wanted = list.Array(), "a list of ids"
	}
	var found []int64
	for _, item := range items {
		n, err := p.record.ID(c.ctx, c.store, item.String())
		if api.Is(err, api.InvalidArgument) {
			err = api.Errorf(api.InvalidArgument, "the argument %s must be %s, not %.60s", p.name, wanted, value.Raw)
		}
		if err != nil {
			return nil, err
		}
		found = append(found, n)
	}
	if p.kind.isList() {
		return json.Marshal(found)
	}
	return json.Marshal(found[0])
}

// conformEach returns a JSON list of this kind, or "" if an item does not fit.
func (k kind) conformEach(value gjson.Result) string {
	var items []string
	for _, item := range value.Array() { // of a lone value, itself
		raw, _ := k.conform(item)
		if raw == "" {
			return ""
		}
		items = append(items, raw)
	}
	return "[" + strings.Join(items, ",") + "]"
}
