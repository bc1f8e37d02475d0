package web

import (
	"html"
	"regexp"
	"strings"
	"testing"
)

func TestMarkdown(t *testing.T) {
	link := func(to, label string) string {
		return `<p><a href="` + to + `" title="` + to + `" target="_blank" rel="noopener noreferrer">` + label + "</a></p>"
	}
	for text, want := range map[string]string{
		"**a** `b`\nc":                      "<p><strong>a</strong> <code>b</code><br>\nc</p>",
		"Vec<T> <script>alert(1)</script>":  "<p>Vec&lt;T&gt; &lt;script&gt;alert(1)&lt;/script&gt;</p>",
		"<img src=x onerror=alert(1)>":      "<p>&lt;img src=x onerror=alert(1)&gt;</p>",
		"[x](javascript:alert(1))":          "<p>[x](javascript:alert(1))</p>",
		"[x](&#106;avascript:a)":            `<pre class="verbatim">[x](&amp;#106;avascript:a)</pre>`,
		"<javascript:alert(1)>":             "<p>&lt;javascript:alert(1)&gt;</p>",
		"[the file](src/a.go)":              "<p>[the file](src/a.go)</p>",
		"[x](//example.com)":                "<p>[x](//example.com)</p>",
		"![a chart](https://example.com/a)": link("https://example.com/a", "a chart"),
		`[x](<https://example.com/"a>)`:     link("https://example.com/&#34;a", "x"),
		"https://example.com/?a=1&b=2":      link("https://example.com/?a=1&amp;b=2", "https://example.com/?a=1&amp;b=2"),
		strings.Repeat("[<", mostMarks+1):   `<pre class="verbatim">` + strings.Repeat("[&lt;", mostMarks+1) + "</pre>",
	} {
		if got := strings.TrimSpace(Markdown(text)); got != want {
			t.Errorf("%.60q: got %.200q, want %.200q", text, got, want)
		}
	}
}

func TestMarkdownHidesNothingThatWasPasted(t *testing.T) {
	tags := regexp.MustCompile(`<[^>]*>`)
	for _, text := range []string{
		"--- a/x\n+++ b/x\n@@ -1 +1 @@\n- old\n+ new", "- old\n+ new", "src/*.go and lib/*.ts", "__init__.py", "see __main__ and _private_",
		"[ERROR]: timeout", "**/*.go or **/*.ts", "a*b*c", "2 * 3 * 4", `C:\Users\.config \\host`, "&amp; and &lt;", "handlers[i](event)",
		"3. three\n7. seven", "title\n=====", "| a |\n|---|\n| one | two |", "~a~ ~/x", "12:00:01 start\n    at main.go:3", "ok   pkg/a    0.1s",
		`[a](https://example.com "its title")`, "#!/bin/sh\n# a comment", "# of tests: 3", "use *ptr and ptr* here", " M a.go\n?? b.go", ">>>>>>> main",
		"def f():\n    if x:\n        y()", "services:\n  db:\n    - pg", "-\tfoo()\n \tbar()", "2c2\n< old\n---\n> new",
	} {
		if got := strings.TrimSuffix(html.UnescapeString(tags.ReplaceAllString(Markdown(text), "")), "\n"); got != text {
			t.Errorf("%q is shown as %q", text, got)
		}
	}
	for text, want := range map[string]string{
		"- **One:** a\n- **Two:** *b* c": "<em>b</em>", "1. snake_case\n2. **b**": "<strong>b</strong>", "```diff\n- a\n+ b\n```\n\n**x**": "<strong>",
		"| a | b |\n|---|---|\n| 1   | 2 |": "<table>", "- [x] done": "checked", "~~gone~~": "<del>",
	} {
		if got := Markdown(text); !strings.Contains(got, want) {
			t.Errorf("%q is shown as %q", text, got)
		}
	}
}

func FuzzMarkdownMakesOnlyInertTags(f *testing.F) {
	for _, seed := range []string{"```\"><b>\nx\n```", "| a |\n|:-:|\n| <i> |", "- [x] ~~a~~\n\n5. b", "[a]: data:x\n[a] a@example.com www.example.com", "# h {onclick=x}"} {
		f.Add(seed)
	}
	inert := regexp.MustCompile(`</?(p|br|hr|h[1-6]|em|strong|del|code|pre|blockquote|ul|ol|li|table|thead|tbody|tr|th|td|a|input)` +
		`( (class|align|start|title|target|rel|type|checked|disabled)="[^"<>]*"| href="(?i:https?|mailto):[^"<>]*")*>`)
	f.Fuzz(func(t *testing.T, text string) {
		if page := Markdown(text); strings.ContainsAny(inert.ReplaceAllString(page, ""), "<>") {
			t.Errorf("%q became %q", text, page)
		}
	})
}
