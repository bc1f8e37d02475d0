# Run by 'make dist', which sets VERSION and first writes bin/share.
version: 2
project_name: agent-mail

builds:
  - main: ./cmd/agent-mail
    # One line, since 'make dist DIST_TARGETS=…' replaces it.
    targets: [linux_amd64, linux_arm64, darwin_amd64, darwin_arm64]
    env: [CGO_ENABLED=0]
    flags: [-trimpath]
    ldflags: ["-s -w -X main.version={{ .Version }}"]

# Every build is a snapshot, which needs neither a tag nor a remote.
snapshot:
  version_template: "{{ .Env.VERSION }}"

archives:
  - wrap_in_directory: true
    builds_info: {owner: root, group: root, mode: 0755}
    files:
      - {src: LICENSE, info: &text {owner: root, group: root, mode: 0644}}
      - {src: README.md, info: *text}
      - {src: docs, info: *text}
      - {src: bin/share, dst: share, info: *text}

nfpms:
  - formats: [deb]
    file_name_template: "{{ .ConventionalFileName }}"
    maintainer: The agent-mail authors <agent-mail@example.invalid>
    description: |-
      mail and file claims between coding agents
      Gives every Claude Code, Codex, Copilot CLI, Gemini CLI, Kimi Code,
      OpenCode, pi and Qwen Code session a
      name and an inbox. Each user runs 'agent-mail install' after installing or
      upgrading this package.
    license: MIT
    section: devel
    priority: optional
    suggests: [git]
    contents:
      - {src: bin/share/man/man1/*, dst: /usr/share/man/man1, file_info: *text}
      - {src: bin/share/bash-completion/completions/*, dst: /usr/share/bash-completion/completions, file_info: *text}
      - {src: bin/share/zsh/site-functions/*, dst: /usr/share/zsh/vendor-completions, file_info: *text}
      - {src: bin/share/fish/vendor_completions.d/*, dst: /usr/share/fish/vendor_completions.d, file_info: *text}
      - {src: LICENSE, dst: /usr/share/doc/agent-mail/copyright, file_info: *text}
      - {src: README.md, dst: /usr/share/doc/agent-mail/README.md, file_info: *text}
      - {src: docs, dst: /usr/share/doc/agent-mail/docs, file_info: *text}

checksum:
  name_template: checksums.txt

release:
  disable: true
