# torchtitan: steps, a counter for each figure, checkpoints, garbage collection and profiler dumps.
name: torchtitan
rename: {memory: memory_gib, wps: tps}

rules:
  - match: '(?:Trainer is initialized|Training starts at step \d+,) with .*total steps (?P<total>[\d,]+)'
    set: {total_steps: total + 0}

  - match: 'Training starts at step (?P<step>\d+)'
    start_steps: step - 1

  # step:  2  loss: 10.39735  grad_norm: 53.5  memory: 169.10GiB(94.81%)  tps: 9,901  mfu: 37.08%
  - match: '(?<!validate )(?<!\w)step: +(?P<step>\d+)(?=  loss: .* memory: .* [tw]ps: )'
    do:
      - {step: step, args: [total_steps]}
      # Pipeline stages before the last print a loss of -1.
      - each: ' (?!loss: +-)(?P<key>[\w/]+): +(?P<value>\S+)'
        counter: '{key}'
        value: value

  - match: 'validate step: +\d+ +loss: +(?P<value>\S+)'
    counter: eval_loss
    value: value

  - match: '(?:Saving|Staging) the checkpoint(?: \(or staging|\.? *$)'
    do:
      - {end: checkpoint, seconds: 0, if: saving}  # Saving the last step prints no end.
      - {begin: checkpoint, role: pause, track: checkpoint}
      - set: {saving: 1}

  - match: 'Finished (?:saving|staging) the checkpoint.*?in (?P<took>[\d.]+) seconds'
    do:
      - {end: checkpoint, if: saving}
      - {slice: checkpoint, role: pause, seconds: took, track: checkpoint, if: not saving}
      - set: {saving: null}

  - match: '\[GC\] (?P<reason>.*?)\.? (?:took )?(?P<took>\d[\d.]*) seconds'
    slice: gc
    role: phase
    seconds: took
    track: gc
    args: [reason]

  - match: 'Finished dumping (?:(?:profiler )?traces|memory snapshot) in (?P<took>[\d.]+) seconds'
    slice: profiler_dump
    role: pause
    seconds: took
    track: profiler

  - match: ' - INFO - Training completed\.? *$'
    do:
      - {end: checkpoint, if: saving}
      - set: {saving: null}
      - {instant: finished, role: finished, once: ''}
