package web

import (
	"bytes"
	"html"
	"io"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/extension"
	"github.com/yuin/goldmark/v2/parser"
	"github.com/yuin/goldmark/v2/renderer"
	htmlrenderer "github.com/yuin/goldmark/v2/renderer/html"
	"github.com/yuin/goldmark/v2/util"
)

// Past these a body is shown as it was written: some Markdown takes a parser
// time that grows with the square of its length or depth.
const (
	longestMarkdown = 64 << 10
	mostMarks       = 4000
)

// Markdown renders a peer's text as HTML that can do nothing but show itself.
// HTML in it stays text, an image becomes a link, and a link leads only to the web or to mail.
func Markdown(text string) string {
	marks := 0
	for _, mark := range []string{"[", ">", "*", "_", "~", "`", "|"} {
		marks += strings.Count(text, mark)
	}
	verbatim := `<pre class="verbatim">` + html.EscapeString(text) + "</pre>"
	if len(text) > longestMarkdown || marks > mostMarks {
		return verbatim
	}
	var out bytes.Buffer
	source, prose, reader := []byte(text), proseOf(text), emphaticParser
	if hasStrayMarks(prose) {
		reader = plainParser
	}
	if isPasted(prose) || markdownRenderer().Render(&out, source, reader().Parse(source)) != nil || losesWords(text, out.String()) {
		return verbatim
	}
	return out.String()
}

var (
	plainParser    = sync.OnceValue(func() parser.Parser { return newParser() })
	emphaticParser = sync.OnceValue(func() parser.Parser {
		return newParser(parser.WithInlineParsers(util.Prioritized(parser.NewEmphasisParser(), 500)), parser.WithExtensions(extension.NewStrikethroughParser()))
	})
)

// newParser lacks the parts for HTML, link definitions and underlined headings, which would drop text such as Vec<T> and "[ERROR]: timeout".
func newParser(further ...parser.Option) parser.Parser {
	return parser.New(append([]parser.Option{
		parser.WithDefaultParsers(false),
		parser.WithBlockParsers(
			util.Prioritized(parser.NewThematicBreakParser(), 200),
			util.Prioritized(parser.NewListParser(), 300), util.Prioritized(parser.NewListItemParser(), 400),
			util.Prioritized(parser.NewCodeBlockParser(), 500), util.Prioritized(parser.NewATXHeadingParser(), 600),
			util.Prioritized(parser.NewFencedCodeBlockParser(), 700), util.Prioritized(parser.NewBlockquoteParser(), 800),
			util.Prioritized(parser.NewParagraphParser(), 1000)),
		parser.WithInlineParsers(
			util.Prioritized(parser.NewCodeSpanParser(), 100), util.Prioritized(parser.NewLinkParser(), 200), util.Prioritized(parser.NewAutoLinkParser(), 300)),
		parser.WithExtensions(extension.NewTableParser(), extension.NewTaskListItemParser(), extension.NewLinkifyParser()),
	}, further...)...)
}

var markdownRenderer = sync.OnceValue(func() htmlrenderer.Renderer {
	link := htmlrenderer.NodeRendererFunc(renderLink)
	return htmlrenderer.New(htmlrenderer.WithHardWraps(),
		htmlrenderer.WithExtensions(extension.NewStrikethroughHTMLRenderer(), extension.NewTaskListItemHTMLRenderer(),
			extension.NewTableHTMLRenderer(extension.WithTableCellAlignMethod(extension.TableCellAlignAttribute)), // a style would break the page's policy
			links{ast.KindLink: link, ast.KindImage: link, ast.KindAutoLink: link}))
})

// links is an extension, since only those can replace the usual renderers.
type links map[ast.NodeKind]htmlrenderer.NodeRenderer

func (l links) RendererOptions(*htmlrenderer.Config) []htmlrenderer.Option {
	return []htmlrenderer.Option{htmlrenderer.WithNodeRenderers(l)}
}

func renderLink(w io.Writer, source []byte, node ast.Node, entering bool, _ renderer.Context) (ast.WalkStatus, error) {
	var destination, label string
	switch n := node.(type) {
	case *ast.Link:
		destination = n.Destination.Value(source)
	case *ast.Image:
		destination = n.Destination.Value(source)
	case *ast.AutoLink:
		destination, label = n.Destination.Value(source), n.Label.Value(source)
	}
	target, err := url.Parse(destination)
	safe := err == nil && slices.Contains([]string{"http", "https", "mailto"}, target.Scheme)
	if !node.HasChildren() && label == "" {
		label = destination
	}

	text := ""
	switch escaped := html.EscapeString(destination); {
	case entering && safe:
		text = `<a href="` + escaped + `" title="` + escaped + `" target="_blank" rel="noopener noreferrer">` + html.EscapeString(label)
	case entering && node.Kind() == ast.KindAutoLink:
		text = html.EscapeString("<" + label + ">")
	case entering && node.HasChildren():
		text = "[" // most likely a path, or code such as handlers[i](event)
	case entering:
		text = "[](" + escaped + ")"
	case safe:
		text = "</a>"
	case node.HasChildren():
		text = "](" + escaped + ")"
	}
	_, err = io.WriteString(w, text)
	return ast.WalkContinue, err
}
