package weave

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"agentmail/daemon/api"
)

const ana, bob api.Author = "2", "3"

func lines(text string) []string { return slices.Collect(strings.Lines(text)) }

// A program is functions made of statements, which repeat themselves as real code does.
type program [][]string

func (p program) lines() (all []string) {
	for i, statements := range p {
		if statements != nil {
			all = append(all, lines(fmt.Sprintf("func f%d() error {\n%s\treturn nil\n}\n\n", i, strings.Join(statements, "")))...)
		}
	}
	return all
}

func statement(random *rand.Rand) string {
	name := fmt.Sprintf("%x", random.Uint64())
	return []string{
		"\t" + name + "()\n",
		"\terr = " + name + "()\n\tif err != nil {\n\t\treturn err\n\t}\n",
		"\tfor range " + name + " {\n\t\tcount++\n\t}\n",
		"\tif " + name + " {\n\t\treturn nil\n\t}\n\n",
	}[random.IntN(4)]
}

// change adds to a function, rewrites a part of it, or writes it if it is missing.
func (p program) change(random *rand.Rand, function int) program {
	p = slices.Clone(p)
	at := random.IntN(len(p[function]) + 1)
	p[function] = slices.Replace(slices.Clone(p[function]), at, min(len(p[function]), at+random.IntN(2)), statement(random))
	return p
}

func eachPairOfEdits(t *testing.T, test func(base, anas, bobs, both []string)) {
	for seed := range uint64(500) {
		random := rand.New(rand.NewPCG(seed, 0))
		base := make(program, 6)
		for i := range base {
			for range random.IntN(4) {
				base[i] = append(base[i], statement(random))
			}
		}
		order := random.Perm(len(base))
		anas, bobs := base.change(random, order[0]), base.change(random, order[1])
		both := slices.Clone(anas)
		both[order[1]] = bobs[order[1]]
		test(base.lines(), anas.lines(), bobs.lines(), both.lines())
		if t.Failed() {
			t.Fatalf("with the seed %d, from:\n%s", seed, Join(base.lines()))
		}
	}
}

func TestRecoveryFromAStaleOverwriteIsTheCleanMerge(t *testing.T) {
	eachPairOfEdits(t, func(base, anas, bobs, both []string) {
		w := Clean(base).Edit(anas, ana).Weave
		overwritten := w.Edit(bobs, bob)
		got := NewRescue(overwritten.Weave).PutBack(w, ana, bob, bobs, bobs).Lines
		// Two new functions in one place may come in either order.
		sameLines := slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(both)))
		if len(overwritten.Gone()) != 1 || !sameLines || !slices.Equal(functionsOf(got), functionsOf(both)) {
			t.Errorf("with %v gone, got:\n%s\nwant:\n%s", overwritten.Gone(), Join(got), Join(both))
		}
	})
}

func functionsOf(file []string) []string {
	return slices.Sorted(strings.SplitSeq("\n"+string(Join(file))+"func ", "\nfunc "))
}

func TestEachAuthorsLinesAloneAreItsOwnEdit(t *testing.T) {
	eachPairOfEdits(t, func(base, anas, bobs, both []string) {
		second := Clean(base).Edit(anas, ana).Weave.Edit(both, bob)
		for author, want := range map[api.Author][]string{ana: anas, bob: bobs} {
			if got := second.Weave.With(func(a api.Author) bool { return a == author }); !slices.Equal(got, want) || len(second.Gone()) > 0 {
				t.Errorf("with %v gone, %s has:\n%s\nwant:\n%s", second.Gone(), author, Join(got), Join(want))
			}
		}
	})
}

func TestWhatBecomesOfAnothersLines(t *testing.T) {
	const long = "total = computeTheWholeTotal(basket, coupons)\n"
	for name, c := range map[string]struct{ base, anas, bobs, recovered string }{
		"indented":          {"a\n", "a\nx()\n", "a\nif y:\n    x()\n", ""},
		"split":             {"a\n", "a\nf(x, y)\n", "a\nf(x,\n  y)\n", ""},
		"moved":             {"a\nb\nc\n", long + "a\nb\nc\n", "a\nb\nc\n" + long, ""},
		"its indent undone": {"a\n    h()\nb\n", "a\n  h()\nb\n", "a\n    h()\nb\ny\n", "a\n  h()\nb\ny\n"},
		"reworded":          {"a\n", "a\nlimit = 30\n", "a\nlimit = 60\n", "a\nlimit = 30\n"},
		"written elsewhere": {"one\ntwo\nthree\n", "one\nif e {\n}\ntwo\nthree\n", "one\ntwo\nthree\nif e {\n}\n", "one\nif e {\n}\ntwo\nthree\nif e {\n}\n"},
	} {
		w := Clean(lines(c.base)).Edit(lines(c.anas), ana).Weave
		e := w.Edit(lines(c.bobs), bob)
		if lost := len(e.Gone()) > 0; lost != (c.recovered != "") {
			t.Errorf("%s: %v is gone", name, e.Gone())
		} else if got := string(Join(NewRescue(e.Weave).PutBack(w, ana, bob, lines(c.bobs), lines(c.bobs)).Lines)); lost && got != c.recovered {
			t.Errorf("%s: recovered %q, want %q", name, got, c.recovered)
		}
	}
}

func TestNeighbouringEditsKeepTheirOrder(t *testing.T) {
	const base, both = "a\nx = load()\ny = use(x)\nb\n", "a\nx = load(1)\ny = use(x, 2)\nb\n"
	edits := []string{"a\nx = load(1)\ny = use(x)\nb\n", "a\nx = load()\ny = use(x, 2)\nb\n"}
	for i, anas := range edits {
		w := Clean(lines(base)).Edit(lines(anas), ana).Weave.Edit(lines(both), bob).Weave
		for _, w := range []Weave{w, w.Rebase(lines(base), "")} {
			for author, want := range map[api.Author]string{ana: anas, bob: edits[1-i]} {
				if got := string(Join(w.With(func(a api.Author) bool { return a == author }))); got != want {
					t.Errorf("%s has %q, want %q", author, got, want)
				}
			}
		}
	}
}
