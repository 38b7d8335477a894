name: export
description: Start a slow job, poll until it is done, and cancel it if it never is.

steps:
  - id: submit
    call: submitExport
    with:
      # Named before it is submitted, the job can be cancelled even if the answer is lost.
      job: { from: $.step.idempotency_key }
    compensation:
      call: cancelExport
      with:
        job: { from: $.arguments.job }

  # The wait between iterations is a Temporal timer: it holds no worker, and survives a restart.
  - id: poll
    call: exportStatus
    with:
      job: { from: $.steps.submit.output.data.job }
    until:
      - { path: poll.state, equals: done }
    interval_seconds: 1
    max_iterations: 10

  - id: report
    run: echo "ready after {{ .Steps.poll.count }} polls"
