package api

import (
	"encoding/json"
	"errors"
	"io"
	"slices"
)

// On the socket and over HTTP a request is a JSON object, followed at once by its
// Contents as they are. In base64, each layer of JSON would copy them several times.

// mostInline is how many bytes of attachments stay in the JSON, where every version of the daemon looks for them.
const mostInline = 1 << 20

// withFiles is a request that can carry attachments.
type withFiles interface {
	// ownFiles gives the request its own copy of its lists of files, and returns those files.
	ownFiles() []*File
}

func ownFiles(list *[]File) (files []*File) {
	*list = slices.Clone(*list)
	for i := range *list {
		files = append(files, &(*list)[i])
	}
	return files
}

func (r *SendRequest) ownFiles() []*File { return ownFiles(&r.Attachments) }

func (r *Records) ownFiles() (files []*File) {
	r.Messages = slices.Clone(r.Messages)
	for i := range r.Messages {
		files = append(files, ownFiles(&r.Messages[i].Files)...)
	}
	return files
}

func (p *Parcel) ownFiles() (files []*File) {
	p.Items = slices.Clone(p.Items)
	for i, item := range p.Items {
		if item.Letter != nil {
			p.Items[i].Letter = new(*item.Letter)
			files = append(files, ownFiles(&p.Items[i].Letter.Files)...)
		}
	}
	return files
}

func filesOf(args any) []*File {
	if carrier, ok := args.(withFiles); ok {
		return carrier.ownFiles()
	}
	return nil
}

// detach takes the content out of the files in args, if there is much of it.
func detach(args any) (contents [][]byte) {
	files, size := filesOf(args), 0
	for _, file := range files {
		size += len(file.Data)
	}
	if size <= mostInline {
		return nil
	}
	for _, file := range files {
		contents, file.Data = append(contents, file.Data), nil
	}
	return contents
}

// Attach puts the request's Contents back into its decoded arguments.
func (r Request) Attach(args any) error {
	if len(r.Contents) == 0 {
		return nil
	}
	files := filesOf(args)
	if len(files) != len(r.Contents) {
		return Errorf(InvalidArgument, "the request is malformed: it names %d files and carries %d", len(files), len(r.Contents))
	}
	for i, file := range files {
		file.Data = r.Contents[i]
	}
	return nil
}

// A requestHead is the JSON part of a request.
type requestHead struct {
	Request
	// Sizes are those of the contents that follow.
	Sizes []int `json:"sizes,omitzero"`
}

// Encode returns the pieces to send, in order, and their total size.
func (r Request) Encode() (pieces [][]byte, size int, err error) {
	head := requestHead{Request: r}
	for _, content := range r.Contents {
		head.Sizes, size = append(head.Sizes, len(content)), size+len(content)
	}
	encoded, err := json.Marshal(head)
	return append([][]byte{encoded}, r.Contents...), len(encoded) + size, err
}

// ReadRequest is the reverse of [Request.Encode]. It refuses fields that it does not know: they are a later version's.
func ReadRequest(from io.Reader) (Request, error) {
	var head requestHead
	decoder := json.NewDecoder(io.LimitReader(from, MaxRequest))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&head); err != nil {
		return Request{}, err
	}
	rest, room := io.MultiReader(decoder.Buffered(), from), MaxRequest
	for _, size := range head.Sizes {
		if size < 0 || size > room {
			return Request{}, errors.New("its contents are of an impossible size")
		}
		content := make([]byte, size)
		if _, err := io.ReadFull(rest, content); err != nil {
			return Request{}, err
		}
		head.Contents, room = append(head.Contents, content), room-size
	}
	return head.Request, nil
}
