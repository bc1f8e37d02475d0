#!/bin/sh
# Installs the harnesses and the MCP conformance suite pinned in package.json into
# DIR, and links them and Node from DIR/bin. Tests find DIR through
# AGENT_MAIL_TEST_HARNESSES.
set -eu

fail() {
	echo "install.sh: $*" >&2
	exit 1
}

[ $# -eq 1 ] || fail "usage: install.sh DIR"
command -v node >/dev/null || fail "the harnesses need Node 22.19 or later, and PATH has no node"
node -e 'const [a, b] = process.versions.node.split(".").map(Number)
process.exit(a > 22 || (a === 22 && b >= 19) ? 0 : 1)' ||
	fail "the harnesses need Node 22.19 or later, and PATH has $(node --version)"
node=$(node -p process.execPath)
platform=$(node -p 'process.platform + "-" + process.arch')

pins=$(cd "$(dirname "$0")" && pwd)/package.json
mkdir -p "$1/bin"
cd "$1"

# The stamp is written last, so an interrupted install is repeated.
stamp=node_modules/.installed.json
if ! cmp -s "$pins" "$stamp"; then
	cp "$pins" package.json
	# Install scripts reach outside DIR: Kimi's renames any kimi on PATH.
	npm install --ignore-scripts --no-audit --no-fund
	cp "$pins" "$stamp"
fi

link() {
	ln -sf "$2" "bin/$1"
	[ -x "bin/$1" ] || fail "no $1 for $platform; delete $PWD and try again"
}

# Without their install scripts, two launchers are only placeholders.
link claude "../node_modules/@anthropic-ai/claude-code-$platform/claude"
link opencode "../node_modules/opencode-$platform/bin/opencode"
link codex ../node_modules/.bin/codex
link gemini ../node_modules/.bin/gemini
link kimi ../node_modules/.bin/kimi
link copilot ../node_modules/.bin/copilot
link pi ../node_modules/.bin/pi
link qwen ../node_modules/.bin/qwen
link conformance ../node_modules/.bin/conformance
link node "$node"
