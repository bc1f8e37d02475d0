package main

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"agentmail/cmd/internal/cli"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// The generator is a test so that it can see the commands, yet is not in the binary.
var manFolder = flag.String("write-man", "", "the directory in which TestManPages leaves the man pages")

func TestManPages(t *testing.T) {
	pages := map[string]string{}
	addManPages(pages, cli.Root(cli.NewEnv("", harnesses)))
	for name, want := range map[string]string{
		"agent-mail.1":               ".BR agent\\-mail\\-send (1)\n",
		"agent-mail-send.1":          `\fB\-\-to\fR`,
		"agent-mail-hooks-install.1": ".BR agent\\-mail\\-hooks (1)\n",
	} {
		if !strings.Contains(pages[name], want) {
			t.Errorf("want %q in %s:\n%s", want, name, pages[name])
		}
	}
	if *manFolder == "" {
		return
	}
	for name, page := range pages {
		if err := os.WriteFile(filepath.Join(*manFolder, name), []byte(page), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

func TestManTextIsNeverMarkup(t *testing.T) {
	got := roff(".env --as 'a\\n'\n'b' ~/é")
	if want := `\&.env \-\-as \(aqa\en\(aq` + "\n" + `\(aqb\(aq \(ti/\[u00E9]`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

// addManPages adds the page of a command and of those below it, by file name.
func addManPages(pages map[string]string, cmd *cobra.Command) {
	name := roff(manName(cmd))
	page := fmt.Sprintf(".TH %s 1 \"\" agent\\-mail\n.nh\n.ad l\n", strings.ToUpper(name))
	section := func(title, body string) {
		if body != "" {
			page += ".SH " + title + "\n" + strings.TrimSuffix(body, "\n") + "\n"
		}
	}
	var commands string
	for _, sub := range cmd.Commands() {
		if sub.IsAvailableCommand() {
			commands += ".TP\n" + manLink(sub) + roff(sub.Short) + "\n"
			addManPages(pages, sub)
		}
	}
	usage := cmd.UseLine()
	if commands != "" {
		usage += "\n" + cmd.CommandPath() + " COMMAND"
	}
	section("NAME", name+` \- `+roff(cmd.Short))
	section("SYNOPSIS", ".nf\n"+roff(usage)+"\n.fi")
	section("DESCRIPTION", strings.ReplaceAll(roff(cmp.Or(cmd.Long, cmd.Short+".")), "\n\n", "\n.PP\n"))
	section("COMMANDS", commands)
	section("OPTIONS", manOptions(cmd))
	section("EXAMPLES", ".nf\n"+roff(strings.ReplaceAll(strings.TrimPrefix(cmd.Example, "  "), "\n  ", "\n"))+"\n.fi")
	if cmd.HasParent() {
		section("SEE ALSO", manLink(cmd.Parent()))
	}
	pages[manName(cmd)+".1"] = page
}

func manName(cmd *cobra.Command) string { return strings.ReplaceAll(cmd.CommandPath(), " ", "-") }
func manLink(cmd *cobra.Command) string { return ".BR " + roff(manName(cmd)) + " (1)\n" }

func manOptions(cmd *cobra.Command) (options string) {
	describe := func(f *pflag.Flag) {
		if f.Hidden {
			return
		}
		term := `\fB` + roff("--"+f.Name) + `\fR`
		if f.Shorthand != "" {
			term = `\fB` + roff("-"+f.Shorthand) + `\fR, ` + term
		}
		value, usage := pflag.UnquoteUsage(f)
		if value != "" {
			term += ` \fI` + roff(value) + `\fR`
		}
		switch f.DefValue {
		case "", "0", "0s", "false", "[]":
		default:
			usage += " (default: " + f.DefValue + ")"
		}
		options += ".TP\n" + term + "\n" + roff(usage) + "\n"
	}
	cmd.LocalFlags().VisitAll(describe)
	cmd.InheritedFlags().VisitAll(describe)
	return options
}

// roff escapes text, so that a command copied from a page has the characters that were written.
func roff(text string) string {
	names := map[rune]string{'\\': `\e`, '-': `\-`, '\'': `\(aq`, '`': `\(ga`, '~': `\(ti`, '^': `\(ha`}
	var b strings.Builder
	for i, r := range text {
		switch {
		case r == '.' && (i == 0 || text[i-1] == '\n'):
			b.WriteString(`\&.`)
		case names[r] != "":
			b.WriteString(names[r])
		case r > '~':
			fmt.Fprintf(&b, `\[u%04X]`, r)
		default:
			b.WriteRune(r)
		}
	}
	return b.String()
}
