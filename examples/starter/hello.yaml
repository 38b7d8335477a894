# yaml-language-server: $schema=../../dist/blueprint.schema.json
name: hello
description: Write a card for each guest, and take them all back if anything goes wrong.

input_schema:
  type: object
  properties:
    guests: { type: array, items: { type: string }, default: [Ada, Grace, Edsger] }
    review: { type: boolean, default: false, description: Ask a person before sending }
    fail: { type: boolean, default: false, description: 'Fail at the end, to see the undo' }

steps:
  # A loop. Each guest is a row of its own, with its own undo.
  - id: write
    foreach: input.guests
    run: mkdir -p cards && echo "Hello, {{ .Item }}" > "cards/$SAGA_ID-{{ .Index }}.txt"
    compensation:
      run: rm -f "cards/$SAGA_ID-{{ .Index }}.txt"

  # A gate. The saga waits here for as long as it takes.
  - id: review
    when: { cel: input.review }
    requires_approval: true
    run: cat "cards/$SAGA_ID"-*.txt

  - id: send
    run: |
      if [ {{ .Input.fail }} = true ]; then echo "the post office is shut" >&2; exit 1; fi
      echo "sent {{ .Steps.write.count }} cards"
