package main

import (
	"cmp"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"agentmail/cmd/internal/cli"
	"agentmail/integrations/mcp"
)

// listed asks a tool set's server for a list, as a client would. No list needs a store.
func listed(t *testing.T, set, method, key string) []gjson.Result {
	t.Helper()
	answer, body := httptest.NewRecorder(), fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":%q}`, method)
	request := httptest.NewRequest(http.MethodPost, "/mcp?tools="+set, strings.NewReader(body))
	err := mcp.NewHTTPServer(cli.NewEnv("", harnesses).ToolOptions()).ServeTools(answer, request, nil, true)
	list := gjson.Get(answer.Body.String(), "result."+key).Array()
	if err != nil || len(list) == 0 {
		t.Fatalf("%s of %s: %v %s", method, set, err, answer.Body)
	}
	return list
}

// describeArguments lists an object's properties, the required ones first and in bold.
func describeArguments(object gjson.Result) string {
	var required, optional []string
	for name, property := range object.Get("properties").ForEach {
		text := code(name.Str)
		list := &optional
		if slices.Contains(stringsOf(object.Get("required")), name.Str) {
			text, list = "**"+text+"**", &required
		}
		if details := describeValue(property); details != "" {
			text += " (" + details + ")"
		}
		*list = append(*list, text)
	}
	return strings.Join(append(required, optional...), ", ")
}

func describeValue(property gjson.Result) string {
	kind := property.Get("type").Str
	if kind == "string" {
		kind = ""
	}
	fields := cmp.Or(describeArguments(property), describeArguments(property.Get("items")))
	details := []string{kind, prose(property.Get("description").Str), code(stringsOf(property.Get("enum"))...), fields}
	return strings.Join(slices.DeleteFunc(details, func(detail string) bool { return detail == "" }), ": ")
}

func stringsOf(list gjson.Result) (all []string) {
	for _, item := range list.Array() {
		all = append(all, item.Str)
	}
	return all
}

func TestReferenceOfTools(t *testing.T) {
	var page reference
	// A tool is described under the first set that has it.
	firstIn := map[string]string{}
	for _, offered := range cli.NewEnv("", harnesses).Tools().Sets {
		set, approved := offered.Name, offered.Approvable()
		var includes []string
		var rows [][]string
		tools := listed(t, set, "tools/list", "tools")
		for _, tool := range tools {
			name, about := tool.Get("name").Str, prose(tool.Get("description").Str)
			if earlier, ok := firstIn[name]; ok {
				includes = append(includes, earlier)
				continue
			}
			if !slices.Contains(approved, name) {
				about += " *Never pre-approved.*"
			}
			firstIn[name], rows = set, append(rows, []string{code(name), about, describeArguments(tool.Get("inputSchema"))})
		}

		page.paragraph("## The `%s` set", set)
		if slices.Sort(includes); includes == nil {
			page.paragraph("%d tools.", len(tools))
		} else {
			page.paragraph("%d tools, with those above from %s.", len(tools), code(slices.Compact(includes)...))
		}
		if rows != nil {
			page.table("Tool", "Does", "Arguments")
		}
		for _, row := range rows {
			page.row(row...)
		}
	}

	page.paragraph("## Resources")
	page.table("URI", "Holds")
	for _, resource := range slices.Concat(listed(t, "all", "resources/templates/list", "resourceTemplates"), listed(t, "all", "resources/list", "resources")) {
		page.row(code(cmp.Or(resource.Get("uri").Str, resource.Get("uriTemplate").Str)), prose(resource.Get("description").Str))
	}
	wantGenerated(t, "tools.md", page.String())
}
