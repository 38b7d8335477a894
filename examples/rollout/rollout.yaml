name: rollout
description: Release a version one region at a time. If any region is unhealthy, put every region back.

input_schema:
  type: object
  required: [version]
  properties:
    version: { type: string }
    regions: { type: array, items: { type: string }, default: [canary, eu, us] }

steps:
  # Read before anything changes, so that the undo knows what to restore even if a deploy is cut short.
  - id: current
    run: cat live/stable 2>/dev/null || printf none

  - id: stage
    foreach: input.regions
    steps:
      - id: deploy
        run: mkdir -p live && printf %s {{ .Input.version }} > live/{{ .Item }}
        compensation:
          run: printf %s {{ .Steps.current.stdout }} > live/{{ .Item }}
      # A file such as outage/us stands for a region that fails its health check.
      - id: health
        run: test ! -e outage/{{ .Item }}

  - id: promote
    requires_approval: true
    run: printf %s {{ .Input.version }} > live/stable
