package roster

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"agentmail/daemon/api"
	"agentmail/daemon/internal/store"
)

const (
	longestName = 32
	// recently is how long a generated name stays taken in other projects.
	recently = 7 * 24 * time.Hour
)

const adjectives = `Amber Ample Azure Black Blue Bold Brave Bright Brisk Brown Calm Candid Civil Clear Clever Cobalt
Cool Copper Coral Cosmic Crimson Crisp Dapper Deft Dusky Eager Early Even Fair Fancy Fleet Fond Frosty Gentle Glad
Golden Grand Gray Green Happy Hardy Hazel Honest Humble Indigo Ivory Jade Jolly Keen Kind Lively Loyal Lucid Lucky
Lunar Mellow Merry Mild Misty Modest Neat Nimble Noble Olive Open Orange Patient Pink Plucky Polar Proud Purple Quick
Quiet Rapid Ready Red Rosy Royal Rustic Sandy Scarlet Serene Sharp Silent Silver Sleek Smooth Snowy Solar Solid Spry
Steady Still Sturdy Sunny Swift Teal Tidy True Velvet Violet Vivid Warm White Wild Wise Witty Yellow Young`

const nouns = `Acorn Anchor Arrow Aspen Badger Beacon Bear Birch Bison Bridge Brook Cabin Canyon Castle Cat Cedar Cliff
Cloud Clover Comet Compass Cove Crane Creek Delta Dog Dolphin Dove Dune Eagle Elm Ember Falcon Fern Field Finch Fjord
Forest Fox Garden Gecko Glacier Glade Grove Harbor Hare Hawk Heron Hill Island Kestrel Kettle Kite Lagoon Lake Lantern
Lark Lynx Maple Marten Meadow Mesa Moon Moose Mountain Oak Ocean Orbit Orchard Osprey Otter Owl Panda Peak Pebble Pine
Plover Pond Prairie Puffin Quail Raven Reef Ridge River Robin Seal Sparrow Spruce Star Stone Summit Swan Thistle Tiger
Tower Trail Tulip Valley Walrus Willow Wolf Wren Zebra`

// Fold reduces a name to what counts in an address: no case, no separators.
func Fold(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || strings.ContainsRune("-_.", r) {
			return -1
		}
		return unicode.ToLower(r)
	}, name)
}

func isReserved(name string) bool {
	return Fold(name) == Fold(api.Overseer) || Fold(name) == api.Broadcast || Fold(name) == Fold(api.Postmaster) || meansThePerson(name)
}

func meansThePerson(name string) bool { return Fold(name) == "user" || Fold(name) == "human" }

// generateName picks a name that is free in the project and, as long as such
// names last, among recent agents everywhere.
func (c *Call) generateName(p Project) string {
	first, second := strings.Fields(adjectives), strings.Fields(nouns)
	for attempt := 0; ; attempt++ {
		name := first[rand.N(len(first))] + " " + second[rand.N(len(second))]
		if attempt >= 200 {
			name += " " + strconv.Itoa(2+rand.N(attempt))
		}
		taken := store.Value[bool](c.Tx, `SELECT 1 FROM addresses n JOIN agents a ON a.id = n.agent_id
			WHERE n.key = ? AND (a.project_id = ? OR a.seen_at > ? OR `+notEnded+`) LIMIT 1`, Fold(name), p.ID, c.Now.Add(-recently))
		if !taken {
			return name
		}
	}
}

func isAdjectiveNoun(name string) bool {
	key, second := Fold(name), strings.Fields(strings.ToLower(nouns))
	return slices.ContainsFunc(strings.Fields(strings.ToLower(adjectives)), func(adjective string) bool {
		noun, ok := strings.CutPrefix(key, adjective)
		return ok && slices.Contains(second, noun)
	})
}

func isOdd(r rune) bool {
	return r > unicode.MaxASCII || (!unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_.", r))
}

// NameFor makes a valid name of a session-bus owner's label, such as "cli:nightly job".
func NameFor(label string) string {
	name := strings.Join(strings.FieldsFunc(strings.TrimPrefix(label, "cli:"), isOdd), "-")
	return name[:min(len(name), longestName)]
}

// admitName applies the rules for chosen names. It returns "" if a generated
// name should take this one's place.
func (c *Call) admitName(p Project, name string) (string, error) {
	policy := cmp.Or(store.Value[string](c.Tx, "SELECT name_policy FROM projects WHERE id = ?", p.ID), c.Settings.NamePolicy)
	oneWord := len(name) <= longestName && Fold(name) != "" && !strings.ContainsFunc(name, isOdd)
	switch {
	case name == "":
		return "", nil
	case isReserved(name):
		return "", api.Errorf(api.InvalidArgument, "the name %q is reserved; choose another", name)
	case policy == "coerce" && (!oneWord || !isAdjectiveNoun(name)):
		return "", nil
	case !oneWord:
		return "", api.Errorf(api.InvalidArgument,
			"%.64q cannot be a name; use one word of up to %d ASCII letters, digits, '-', '_' and '.'", name, longestName)
	case policy == "strict" && !isAdjectiveNoun(name):
		return "", api.Errorf(api.InvalidArgument,
			"name_policy is strict, and %q is not an adjective and a noun such as GreenCastle; leave the name out to be given one", name)
	}
	return name, nil
}
