PREFIX ?= $(HOME)/.local
VERSION ?= $(shell sh configs/version.sh)
# Worked out once, so that every step of a run agrees.
VERSION := $(VERSION)
# What dist builds for, as in linux_amd64,darwin_arm64.
DIST_TARGETS ?= linux_amd64,linux_arm64,darwin_amd64,darwin_arm64
# Where test-harness keeps its own copies of the harnesses.
HARNESSES ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/agent-mail/harnesses
# Where lint keeps its own ESLint.
ESLINT ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/agent-mail/eslint
# How long fuzz runs each target.
FUZZTIME ?= 2m
# Which of the harness tests test-harness runs.
HARNESS_TESTS ?= ^TestHarness
TAGS := browser,desktop,harness,interactive,packages,service,stress

export CGO_ENABLED = 0
# The binary is built so, and everything else then shares what was compiled for it.
# Vetting is lint's job, and would otherwise be done twice for every dependency.
export GOFLAGS += -trimpath -vet=off
export AGENT_MAIL_TEST_HARNESSES = $(HARNESSES)

.PHONY: build install share dist docs demo test test-race test-nats test-browser test-browser-more test-desktop test-harness test-service test-package test-interactive stress test-rig test-full vet-darwin fuzz harnesses lint bench clean

build:
	go build -ldflags '-s -w -X main.version=$(VERSION)' -o bin/agent-mail ./cmd/agent-mail

# Renaming into place leaves a running daemon its old file.
install: build
	dir=$$(printf '%s' "$(PREFIX)" | sed "s|^~|$$HOME|")/bin && mkdir -p "$$dir" && \
	cp bin/agent-mail "$$dir/.agent-mail.new" && mv -f "$$dir/.agent-mail.new" "$$dir/agent-mail" && \
	echo "Installed $$dir/agent-mail. Next: agent-mail install" && \
	case ":$$PATH:" in *":$$dir:"*) ;; *) echo "$$dir is not on your PATH; add it first." ;; esac

# Man pages and completions, laid out as under a prefix.
share: build
	rm -rf bin/share
	mkdir -p $(addprefix bin/share/,man/man1 bash-completion/completions zsh/site-functions fish/vendor_completions.d)
	go test -count=1 ./cmd/agent-mail -run '^TestManPages$$' -write-man "$(CURDIR)/bin/share/man/man1"
	gzip -9n bin/share/man/man1/*.1
	bin/agent-mail completion bash >bin/share/bash-completion/completions/agent-mail
	bin/agent-mail completion zsh >bin/share/zsh/site-functions/_agent-mail
	bin/agent-mail completion fish >bin/share/fish/vendor_completions.d/agent-mail.fish

# GoReleaser has no flag that chooses among the targets.
dist: share
	goreleaser check
	sed 's/^\( *targets:\).*/\1 [$(DIST_TARGETS)]/' .goreleaser.yaml >bin/goreleaser.yaml
	VERSION=$(VERSION) goreleaser release --snapshot --clean --config bin/goreleaser.yaml

docs:
	go test ./cmd/agent-mail -run '^TestReference' -write-docs

demo: build
	bin/agent-mail demo

test:
	go test -count=1 -timeout 20m ./...

# The end-to-end tests run a built binary, which the detector would not see into.
# The engine's tests that use one goroutine are left out, since they would take most of its time.
# SQLite is slow with the pointer checks, but must keep -race: the linker may take any package's
# copy of generic code such as sync.Map's, and a copy without it makes the detector see false races.
RACE := -count=1 -race -gcflags='modernc.org/...=-d=checkptr=0'
CONCURRENT := ./daemon/... ./hooks ./cmd/internal/top $(addprefix ./integrations/,archive notify slack weft)
test-race: export CGO_ENABLED = 1
test-race:
	go test $(RACE) $$(go list $(CONCURRENT) | grep -v /engine)
	go test $(RACE) -run 'Twenty|ManyEngines|Await' ./daemon/internal/engine

# The tests of linked machines again, against the system's nats-server in place of the one in go.mod,
# and with either the long form of the one amid faults.
test-nats:
	server=$$(PATH="$$PATH:/usr/sbin" && command -v nats-server) || { echo "nats-server is not installed; on Debian, run: apt-get install nats-server" >&2; exit 1; }; \
	"$$server" --version && go test -count=1 -run '^TestMachines' ./cmd/agent-mail/e2e -nats-server "$$server" -linked-sends 10000
	go test -count=1 -run AmidFaults ./cmd/agent-mail/e2e -linked-sends 10000

test-browser:
	go test -count=1 -tags browser -run '^TestBrowser' ./cmd/agent-mail/e2e

# The dashboard in Firefox, and beside a real harness.
test-browser-more: harnesses
	go test -count=1 -tags browser,harness -run '^Test(Firefox|SeenInABrowser)' ./cmd/agent-mail/e2e

test-desktop:
	go test -count=1 -tags desktop -run '^TestDesktop' ./cmd/agent-mail/e2e

harnesses:
	sh cmd/internal/rig/install.sh "$(HARNESSES)"

test-harness: harnesses
	go test -count=1 -timeout 45m -tags harness -run '$(HARNESS_TESTS)' ./cmd/agent-mail/e2e

test-service:
	go test -count=1 -tags service -run '^TestService' ./cmd/agent-mail/e2e

# It borrows the helpers of two other suites, and so needs their tags.
test-package: dist harnesses
	go test -count=1 -tags packages,harness,service -run '^TestPackage' ./cmd/agent-mail/e2e -dist-version $(VERSION) -dist-targets $(DIST_TARGETS)

test-interactive: harnesses
	go test -count=1 -timeout 45m -tags interactive -run '^TestInteractive' ./cmd/agent-mail/e2e

stress:
	go test -count=1 -v -timeout 45m -tags stress -run '^TestStress' ./cmd/agent-mail/e2e

# The rig's own tests tell a change in a harness from a fault of ours.
test-rig: harnesses
	go test -count=1 -timeout 30m -tags harness,interactive ./cmd/internal/rig

test-full: test test-race test-nats test-browser test-browser-more test-desktop test-harness test-service test-package test-interactive stress test-rig vet-darwin

# The benchmark is for Linux alone.
vet-darwin:
	GOOS=darwin GOARCH=arm64 go vet $$(go list ./... | grep -v /cmd/bench)

fuzz:
	sh .ci/fuzz.sh $(FUZZTIME)

# A cache shared between clones would report another clone's paths, which the exclusions then miss.
lint: export GOLANGCI_LINT_CACHE = $(CURDIR)/bin/lint-cache
lint:
	go vet -tags $(TAGS) ./...
	golangci-lint run ./...
	shellcheck .ci/run $$(git ls-files '*.sh')
	sh .ci/eslint/run.sh "$(ESLINT)" $$(git ls-files '*.js')

bench: build
	go build -ldflags '-s -w' -o bin/empty ./cmd/bench/empty
	go run ./cmd/bench $(BENCH) bin/agent-mail bin/empty

clean:
	rm -rf bin dist
