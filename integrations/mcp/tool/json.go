package tool

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"agentmail/integrations/harness"
)

// largestResult is the most that a tool may put in a model's context.
const largestResult = 31_500

// JSON is [Text] for a handler that answers with an object.
func JSON[Args, Result any](fn func(context.Context, Client, Args) (Result, error)) Handler {
	handler := Text(func(ctx context.Context, c Client, args Args) (string, error) {
		c.Caller.JSON = true
		result, err := fn(ctx, c, args)
		return fitJSON(harness.JSON(result)), err
	})
	handler.Object = true
	return handler
}

// cutLast names the lists that an agent cannot do without: it would edit a path
// whose conflict was left out, and not be reminded of mail that counts as fetched.
func cutLast() []string { return []string{"conflicts", "inbox", "messages"} }

// fitJSON keeps an object within a result's size by shortening its longest
// lists, and says how many items went. Mail is paged before it gets here.
func fitJSON(object string) string {
	leftOut := 0
	for spared := cutLast(); len(object) > largestResult; {
		list := longestList(gjson.Parse(object), spared)
		items := list.Array()
		if len(items) < 2 && len(spared) == 0 {
			break
		}
		if len(items) < 2 {
			spared = spared[1:]
			continue
		}
		var kept []string
		for _, item := range items[:len(items)*3/4] {
			kept = append(kept, item.Raw)
		}
		leftOut += len(items) - len(kept)
		object = strings.Replace(object, list.Raw, "["+strings.Join(kept, ",")+"]", 1)
	}
	if leftOut == 0 {
		return object
	}
	return fmt.Sprintf(`%s,"left_out":"%d items of the longest lists, to fit a result; the call itself took them all"}`, object[:len(object)-1], leftOut)
}

// longestList finds the list of several items that takes the most room, outside the spared members.
func longestList(value gjson.Result, spared []string) (longest gjson.Result) {
	if value.IsArray() && len(value.Array()) > 1 {
		return value
	}
	if value.IsArray() || value.IsObject() {
		for name, member := range value.ForEach {
			if slices.Contains(spared, name.Str) {
				continue
			}
			if list := longestList(member, spared); len(list.Raw) > len(longest.Raw) {
				longest = list
			}
		}
	}
	return longest
}
