package tool

import "context"

// Resources are things that a client can read by their URIs.
type Resources interface {
	List() []Resource
	// Read returns a value for JSON, or an [api.File].
	Read(ctx context.Context, uri string, from Server) (any, error)
}

// A Resource is one kind of thing that can be read. Its URI may be a template.
type Resource struct{ Name, URI, About string }

// A Server is what a resource may tell of the server that it is read from.
type Server struct {
	Set   Set
	Usage []Usage
	// Client works out who is reading.
	Client func() (Client, error)
}

// Usage counts one tool's calls.
type Usage struct {
	Name      string  `json:"name"`
	Calls     int     `json:"calls"`
	Errors    int     `json:"errors"`
	ErrorRate float64 `json:"error_rate"`
}
