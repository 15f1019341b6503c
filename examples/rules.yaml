# Reads the logs of simulated_job.py. docs/log-rules.md describes the language.
rules:
  # 2024-04-01 09:44:06,500 INFO step 7 forward start
  - match: 'step (?P<step>\d+) (?P<phase>\w+) start'
    begin: '{phase}'
    track: phases
    args: [step]

  - match: 'step \d+ (?P<phase>\w+) end'
    end: '{phase}'

  # 2024-04-01 09:44:06,700 INFO step 7 done: loss 6.1234
  - match: 'step (?P<step>\d+) done: loss (?P<loss>\S+)'
    do:
      - {step: step, track: steps}
      - {counter: loss, role: loss, value: loss}

  - match: '开始训练'
    start_steps: 0
