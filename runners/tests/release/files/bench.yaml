vars: {pause: "0.002"}
backends: [cpu]
cases:
- {workload: eigh, n: 3, batch: 2}
- {workload: command, name: pause, run: [sleep, "${pause}"], threshold: 100%}
