# The defaults add about 50 ms to every hop and round timers up to a second.
frontend.enableServerVersionCheck: [{ value: false }]
system.enableActivityEagerExecution: [{ value: true }]
history.transferProcessorMaxPollRPS: [{ value: 1000 }]
history.timerProcessorMaxPollRPS: [{ value: 1000 }]
history.timerProcessorMaxTimeShift: [{ value: 10ms }]
history.workflowIdReuseMinimalInterval: [{ value: 0s }]
matching.numTaskqueueReadPartitions: [{ value: 1 }]
matching.numTaskqueueWritePartitions: [{ value: 1 }]
