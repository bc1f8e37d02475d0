package tool

import (
	"fmt"
	"strings"

	"agentmail/daemon/api/render"
)

// PageBudget leaves room under 32 KB for the lines around a page.
const PageBudget = 28_000

// DefaultLimit is how many messages a list holds, unless the call says.
const DefaultLimit = 20

// Clip cuts text to half a page.
func Clip(text string) string {
	if len(text) <= PageBudget/2 {
		return text
	}
	return strings.ToValidUTF8(text[:PageBudget/2], "") + "…"
}

// Page writes a line for as many items from offset on as fit, and says how to get the rest.
func Page[T any](items []T, offset int, none string, line func(T) string) string {
	if offset > 0 {
		none = fmt.Sprintf("nothing from offset %d on; the list has %d", offset, len(items))
	}
	list := render.Lines(items[min(offset, len(items)):], none, func(item T) string { return Clip(line(item)) })
	shown := strings.Count(list[:min(len(list), PageBudget)], "\n")
	return FitLines(list, fmt.Sprintf("call again with offset %d", offset+shown))
}

// FitLines cuts a list to the size of a page, and says how to see the rest.
func FitLines(list, advice string) string {
	if len(list) <= PageBudget {
		return list
	}
	cut := max(0, strings.LastIndexByte(list[:PageBudget], '\n'))
	return fmt.Sprintf("%s\nand %d more; %s", list[:cut], strings.Count(list[cut:], "\n"), advice)
}
