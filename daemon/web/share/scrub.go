package share

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"agentmail/daemon/api"
	"agentmail/daemon/api/scrub"
)

// A scrubber takes secrets and the user's paths out of text, and counts them.
type scrubber struct {
	finder scrub.Scrubber
	// dashed are the homes as harnesses spell them in a directory's name: -home-ana-.
	dashed []string
	// places are directories and what to call them, longest first.
	places []place
	labels map[string]string

	secrets map[string]int
	paths   int
}

type place struct{ path, name string }

func newScrubber(secrets []string, home string, projects []api.ProjectInfo) *scrubber {
	s := &scrubber{finder: scrub.New(secrets...), labels: map[string]string{}, secrets: map[string]int{}}
	homes := []string{path.Clean(home)}
	for _, p := range projects { // an agent on another machine has another home
		if parts := strings.Split(p.Key, "/"); len(parts) > 2 && parts[0] == "" && (parts[1] == "home" || parts[1] == "Users") {
			homes = append(homes, strings.Join(parts[:3], "/"))
		}
	}
	slices.Sort(homes)
	homes = slices.DeleteFunc(slices.Compact(homes), func(home string) bool { return len(home) < 2 })
	for _, home := range homes {
		s.places = append(s.places, place{home, "~"})
		if strings.Count(home, "/") > 1 {
			s.dashed = append(s.dashed, strings.NewReplacer("/", "-", ".", "-", "_", "-").Replace(home)+"-")
		}
	}

	uses := map[string]int{}
	for _, p := range projects {
		if slices.Contains(homes, p.Key) {
			s.labels[p.Key] = "~" // its own label is the user's name
			continue
		}
		label := s.withoutSecrets(p.Label)
		if slices.ContainsFunc(homes, func(home string) bool { return strings.HasPrefix(p.Key, home+"/") }) {
			s.places = append(s.places, place{p.Key, label})
		}
		uses[label]++
		if uses[label] > 1 {
			label = fmt.Sprintf("%s (%d)", label, uses[label])
		}
		s.labels[p.Key] = label
	}
	clear(s.secrets) // most of those projects may not be exported
	slices.SortStableFunc(s.places, func(a, b place) int { return len(b.path) - len(a.path) })
	return s
}

// label names a project by its key.
func (s *scrubber) label(key string) string {
	if _, ok := s.labels[key]; !ok { // it is newer than the export's start
		s.labels[key] = s.text(path.Base(key))
	}
	return s.labels[key]
}

func (s *scrubber) text(text string) string {
	text = s.withoutSecrets(text)
	for _, p := range s.places {
		text = s.shorten(text, p)
	}
	for _, home := range s.dashed {
		s.paths += strings.Count(text, home)
		text = strings.ReplaceAll(text, home, "~-")
	}
	return text
}

// shorten renames a directory wherever its path is not just the start of a longer name.
func (s *scrubber) shorten(text string, p place) string {
	if !strings.Contains(text, p.path) {
		return text
	}
	var b strings.Builder
	for {
		before, after, found := strings.Cut(text, p.path)
		b.WriteString(before)
		if !found {
			return b.String()
		}
		// In example.com/root or src/root, /root is nobody's home. The n of an escaped newline ends no name.
		inside := before != "" && isNameByte(before[len(before)-1]) && strings.Count(p.path, "/") == 1 && !strings.HasSuffix(before, `\n`)
		if inside || (after != "" && isNameByte(after[0])) {
			b.WriteString(p.path)
		} else {
			b.WriteString(p.name)
			s.paths++
		}
		text = after
	}
}

func isNameByte(c byte) bool {
	return c == '-' || c == '_' || (c >= '0' && c <= '9') || (c|0x20 >= 'a' && c|0x20 <= 'z')
}

func (s *scrubber) withoutSecrets(text string) string {
	text, kinds := s.finder.Counted(text)
	for _, kind := range kinds {
		s.secrets[kind]++
	}
	return text
}
