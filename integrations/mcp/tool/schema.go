package tool

// A Schema is the JSON Schema of some arguments, or of one.
type Schema struct {
	Type        string            `json:"type"`
	Description string            `json:"description,omitzero"`
	Enum        []string          `json:"enum,omitzero"`
	Items       *Schema           `json:"items,omitzero"`
	Properties  map[string]Schema `json:"properties,omitzero"`
	Required    []string          `json:"required,omitzero"`
}

// schemaOf writes a schema by hand, with one type to a property: model APIs
// reject the unions and references that generated ones have.
func schemaOf(params []param) Schema {
	input := Schema{Type: "object", Properties: map[string]Schema{}}
	for _, p := range params {
		if p.unlisted {
			continue
		}
		property := Schema{Type: "string", Enum: p.options}
		switch p.kind {
		case whole, seconds:
			property.Type = "number"
		case number:
			property.Type = "integer"
		case flag:
			property.Type = "boolean"
		case ids, texts:
			property.Type, property.Items = "array", &Schema{Type: "string"}
		case numbers:
			property.Type, property.Items = "array", &Schema{Type: "integer"}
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
