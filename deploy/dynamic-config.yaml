# The same settings as the embedded server's.
frontend.enableServerVersionCheck:
  - value: false
system.enableActivityEagerExecution:
  - value: true
history.transferProcessorMaxPollRPS:
  - value: 2000
