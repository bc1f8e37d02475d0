package mcp

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	"agentmail/integrations/mcp/tool"
)

// metrics count one server's tool calls, for as long as it runs.
type metrics struct {
	mu    sync.Mutex
	tools map[string]tool.Usage
}

func (m *metrics) record(name string, failed bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.tools == nil {
		m.tools = map[string]tool.Usage{}
	}
	t := m.tools[name]
	t.Name = name
	t.Calls++
	if failed {
		t.Errors++
	}
	t.ErrorRate = float64(t.Errors) / float64(t.Calls)
	m.tools[name] = t
}

func (m *metrics) list() []tool.Usage {
	m.mu.Lock()
	defer m.mu.Unlock()
	all := slices.AppendSeq([]tool.Usage{}, maps.Values(m.tools))
	slices.SortFunc(all, func(a, b tool.Usage) int { return cmp.Compare(a.Name, b.Name) })
	return all
}
