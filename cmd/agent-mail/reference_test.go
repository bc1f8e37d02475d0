package main

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"agentmail/configs"
)

var writeDocs = flag.Bool("write-docs", false, "rewrite the generated part of each reference page")

// generatedMark divides a reference page: what follows it comes from the code.
const generatedMark = "<!-- The rest of this page is generated from the code by `make docs`. -->\n"

// wantGenerated compares a page with what the code says now, or rewrites it.
func wantGenerated(t *testing.T, name, want string) {
	t.Helper()
	file := filepath.Join(moduleRoot, "docs", name)
	page, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	head, got, found := strings.Cut(string(page), generatedMark)
	switch {
	case !found:
		t.Fatalf("docs/%s lacks the line %s", name, generatedMark)
	case got == want:
	case *writeDocs:
		if err := os.WriteFile(file, []byte(head+generatedMark+want), 0o644); err != nil {
			t.Fatal(err)
		}
	default:
		has, needs := firstDifference(got, want)
		t.Errorf("docs/%s is stale; run 'make docs'\nit says:       %s\nthe code says: %s", name, has, needs)
	}
}

func firstDifference(a, b string) (lineOfA, lineOfB string) {
	for lineOfA == lineOfB && a+b != "" {
		lineOfA, a, _ = strings.Cut(a, "\n")
		lineOfB, b, _ = strings.Cut(b, "\n")
	}
	return lineOfA, lineOfB
}

// A reference is the generated part of a page, as it is written.
type reference struct{ strings.Builder }

func (r *reference) paragraph(format string, args ...any) { fmt.Fprintf(r, "\n"+format+"\n", args...) }

func (r *reference) table(columns ...string) {
	r.WriteString("\n")
	r.row(columns...)
	r.WriteString(strings.Repeat("|---", len(columns)) + "|\n")
}

func (r *reference) row(cells ...string) {
	for _, cell := range cells {
		r.WriteString("| " + strings.ReplaceAll(cell, "|", `\|`) + " ")
	}
	r.WriteString("|\n")
}

// prose keeps plain text from being read as emphasis or HTML. Its code spans stay.
func prose(text string) string {
	parts := strings.Split(strings.Join(strings.Fields(text), " "), "`")
	for i := 0; i < len(parts); i += 2 {
		parts[i] = strings.NewReplacer("*", `\*`, "<", `\<`, "~", `\~`).Replace(parts[i])
	}
	return strings.Join(parts, "`")
}

// code lists words as code spans.
func code(words ...string) string {
	if joined := strings.Join(words, "`, `"); joined != "" {
		return "`" + joined + "`"
	}
	return ""
}

func TestReferenceOfSettings(t *testing.T) {
	var page reference
	page.table("Key", "Default", "Meaning")
	for _, key := range configs.Keys() {
		meaning := prose(key.Help)
		if key.Secret {
			meaning += " Never printed."
		}
		if further := key.Variables()[1:]; len(further) > 0 {
			meaning += " Also set by " + code(further...) + "."
		}
		if key.MailboxVariable != "" {
			meaning += " [As MCP Agent Mail](migrating.md#mcp-agent-mail), also set by " + code(key.MailboxVariable) + "."
		}
		page.row(code(key.Name), code(key.Default), meaning)
	}
	wantGenerated(t, "settings.md", page.String())
}
