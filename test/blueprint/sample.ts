/** A blueprint that uses every key, with no file of its own. */
export const SAMPLE = `
kind: saga
name: release
version: 1.10
namespace: shop
description: Every key at once.
template: {title: Release}
on: workflow_dispatch
on_failure: pause
max_parallel: 2
budget: {max_turns: 90, max_tokens: 90000, max_tool_calls: 50, max_wall_sec: 900, max_cost_usd: 2.5}
env: {TOKEN: "\${TOKEN}", PORT: 80}
workdir: app
input_schema:
  type: object
  required: [regions]
  properties:
    regions: {type: array, items: {type: string, pattern: "^[a-z]+$"}, minItems: 1}
    mode: {enum: [fast, safe], default: safe}
steps:
  - id: build
    name: Build
    description: Makes the image.
    kind: commit
    run: |
      for r in {{ range .Input.regions }}{{ . }} {{ end }}; do echo "$r" >&2; done
      cat <<'EOF'
      {"image": {{ json .Input.mode }}}
      EOF
    shell: sh
    parse: json
    continue-on-error: true
    produces: [image]
    facts: {image: $.image}
    gates: [{field: ok, equals: false, action: fail, message: "No: {{ .Output.stderr }}"}]
    retry: {max_attempts: 2, backoff_sec: 0.5}
    timeout_seconds: 60
  - id: deploy
    consumes: image
    foreach: input.regions
    parallel: 2
    activity: deploy
    task_queue: deployers
    on_crash: retry
    with:
      region: "{{ .Item }}"
      image: {from: $.steps.build.facts.image}
      first: {cel: "index == 0"}
      tags: {value: [a, {b: null}]}
      count: 3
    policy: {cel: "arguments.count < 5"}
    requires_approval: true
    approvers: [dana, "role:ops"]
    min_approvals: 2
    prevent_self_approval: true
    approval_timeout_seconds: 3600
    compensation:
      tools: {allow: [{name: rollBack}]}
      with: {region: {from: $.arguments.region}}
  - id: soak
    needs: [deploy]
    sleep_seconds: 60
  - id: repair
    kind: loop
    needs: soak
    when: [{path: deploy.last, exists: true}]
    until: {cel: "steps.check.facts.ok || loop.iteration > 3"}
    max_iterations: 5
    interval_seconds: 1
    steps:
      - id: fix
        prompt: "Round {{ .Index }}. {{ with .Steps.check }}{{ .why | default \`none\` }}{{ end }}"
        model: openai/some-model
        temperature: 0
        system: Be careful.
        agent-adapter: react
        tools: [read, {name: edit}]
        ask_human: true
        max_turns: 9
        max_step_tokens: 9000
        guardrails: [{deny: edit, args_contain: [.env], reason: Private.}]
        facts: [{tool: read, into: seen, fields: {size: $.size}}]
        hitl: true
        hitl_max_retries: 1
        output_schema: {properties: {cause: {$ref: "#/$defs/text"}}, $defs: {text: {type: string}}}
      - id: check
        call: check
        timeout_sec: 5
  - id: drain
    needs: [repair]
    while: [{path: drain.cause, equals: busy}]
    max_iterations: 3
    prompt: Is it busy?
    soul: Be brief.
    output_schema: {type: object, properties: {cause: {type: string}}}
`;
