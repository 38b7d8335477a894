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
    compensation:
      call: refund
      with:
        payment: { from: $.steps.charge.output.data.payment }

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
        # Each pass is undone with the reservation that it made.
        compensation:
          call: release
          with:
            reservation: { from: $.steps.reserve.output.data.reservation }
      - id: tally
        call: tally
        with:
          order: { from: $.saga.id }

  - id: ship
    call: ship
    with:
      order: { from: $.saga.id }
