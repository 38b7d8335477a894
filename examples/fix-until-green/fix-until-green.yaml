name: fix-until-green
description: Let a model mend a failing test suite, and commit the change once a person has read it.

input_schema:
  type: object
  required: [repo]
  properties:
    repo: { type: string, description: A git repository whose tests run with `node --test`. }

workdir: '{{ .Input.repo }}'
budget: { max_tokens: 500000 }

steps:
  # From here on every change is the model's, so neither the undo nor the commit can take in yours.
  - id: clean
    run: |
      changes=$(git status --porcelain)
      [ -z "$changes" ] || { echo "Commit or stash your changes first." >&2; exit 1; }

  - id: before
    run: node --test
    continue-on-error: true
    gates:
      - { field: ok, equals: true, action: skip_to, skip_to: head }

  - id: repair
    until: [{ path: suite.ok, equals: true }]
    max_iterations: 4
    steps:
      - id: mend
        system: You make the smallest change that mends the cause of a failure.
        prompt: |
          The tests of this project fail:

          {{ with .Steps.suite }}{{ .stdout }}{{ else }}{{ .Steps.before.stdout }}{{ end }}

          Find the cause of the first failure, and mend it.
        tools: [read, grep, glob, edit]
        guardrails:
          - { deny: edit, args_contain: [.test.], reason: The tests are right. Mend the code. }
        budget: { max_turns: 15 }
        output_schema:
          type: object
          required: [subject]
          properties:
            subject: { type: string, maxLength: 72, description: A commit subject for the change. }
        # A stash, so that work which was turned down can still be looked at.
        compensation:
          run: git stash push --message "fix-until-green {{ .RunID }}"

      - id: suite
        run: node --test

  - id: change
    run: git diff HEAD

  # The gate shows this script with its values, so the approver reads the diff, and only that diff is committed.
  - id: commit
    requires_approval: true
    run: |
      approved={{ .Steps.change.stdout }}
      git diff HEAD | cmp - <(printf %s "$approved")
      git commit --all --message {{ .Steps.repair.last.mend.subject }}

  - id: head
    run: git log -1 --stat
