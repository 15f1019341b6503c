# Reads the logs of generate.py.
rules:
  - match: 'step (?P<step>\d+) (?P<phase>\w+) begins'
    begin: '{phase}'
    track: phases
    args: [step]

  - match: 'step \d+ (?P<phase>\w+) ends'
    end: '{phase}'

  - match: 'step (?P<step>\d+) loss (?P<loss>\S+)'
    do:
      - {step: step, track: steps}
      - {counter: loss, role: loss, value: loss}
