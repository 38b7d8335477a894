name: order
description: Charge a customer, gather the goods from as many warehouses as it takes, and ship them.

input_schema:
  type: object
  required: [customer, quantity]
  properties:
    customer: { type: string }
    quantity: { type: integer, minimum: 1 }

steps:
  - id: charge
    call: charge
    with:
      customer: { from: $.input.customer }
      cents: { cel: input.quantity * 1250 }
      # The payment is named before it is made, so it can be refunded even if the charge times out with no answer.
      payment: { from: $.step.idempotency_key }
    compensation:
      call: refund
      with:
        payment: { from: $.arguments.payment }

  - id: gather
    kind: loop
    max_iterations: 3
    until:
      cel: steps.tally.facts.reserved >= input.quantity
    steps:
      - id: reserve
        call: reserve
        with:
          order: { from: $.saga.id }
          quantity: { from: $.input.quantity }
          reservation: { from: $.step.idempotency_key }
        # Each iteration is undone with the reservation that it made.
        compensation:
          call: release
          with:
            reservation: { from: $.arguments.reservation }
      - id: tally
        call: tally
        with:
          order: { from: $.saga.id }

  - id: ship
    call: ship
    with:
      order: { from: $.saga.id }
