# DeepSpeed: steps with their forward, backward and optimizer phases, memory, checkpoints and exits.
name: deepspeed
scope: log  # Only some lines name their rank.
rename: {fwd: forward, bwd: backward, step: optimizer}

rules:
  # [2024-10-03 21:38:14,716] [INFO] [logging.py:96:log_dist] [Rank 0] step=7, skipped=0, lr=[0.1]
  - match: '\[Rank (?P<rank>\d+)\] step=(?P<step>\d+), skipped=(?P<skipped>\d+), lr=\[(?P<lr>[^],]*)'
    process: {rank: rank}
    do:
      - {start_steps: 0, if: step == 0}
      - {counter: learning_rate, value: lr, if: step > 0}
      - instant: skipped_iterations
        category: warning
        args: {step: step, count: skipped - skipped_before}
        if: skipped > skipped_before
      # Where lines have no dates, the step ends with the times that follow.
      - set: {skipped_before: skipped, untimed: not timed and prints_times and step}
      - {step: step, if: step > 0 and not untimed}

  # The line above says step=0 before a checkpoint is loaded, too.
  - match: '\[Torch\] Loaded checkpoint from .*/global_step(?P<step>\d+)/'
    start_steps: step

  - match: '\[Rank (?P<rank>\d+)\] (?:rank=\d+ )?time \(ms\) (?=\| (?:fwd|forward): (?P<fwd>[\d.]+) \| (?:bwd|backward): (?P<bwd>[\d.]+) .*\| step: (?P<optimizer>[\d.]+))'
    process: {rank: rank}
    do:
      - step: untimed
        if: untimed
        seconds: (fwd + bwd + optimizer) / 1000
        back_to_back: true
      - set: {untimed: null, prints_times: 1}
      - each: '\| (?P<phase>fwd|forward|bwd|backward|step): (?P<ms>[\d.]+)'
        slice: '{phase}'
        seconds: ms / 1000

  # Only rank 0 prints these.
  - match: ' RunningAvgSamplesPerSec=[^,]*, CurrSamplesPerSec=(?P<speed>[^,]*)(?:, MemAllocated=(?P<allocated>[\d.]+)GB, MaxMemAllocated=(?P<peak>[\d.]+)GB)?'
    process: {rank: 0}
    do:
      - {counter: samples_per_second, value: speed}
      - {counter: memory_gb/allocated, value: allocated}
      - {counter: memory_gb/max allocated, value: peak}

  - match: '\bMA (?P<allocated>[\d.]+) GB +Max_MA (?P<peak>[\d.]+) GB +CA (?P<reserved>[\d.]+) GB'
    process: {rank: 0}
    do:
      - {counter: memory_gb/allocated, value: allocated}
      - {counter: memory_gb/max allocated, value: peak}
      - {counter: memory_gb/reserved, value: reserved}

  # Only the pipeline engine prints the loss, and Megatron prints it again.
  - match: '\[before the start of training step\]'
    set: {under_megatron: 1}
  # At the default log level, this line is all that there is.
  - match: '^steps: (?P<step>\d+) loss: (?P<value>\S+) .*iter time \(s\): (?P<took>\S+) samples/sec: (?P<speed>\S+)'
    if: not under_megatron
    process: {rank: 0}
    do:
      - {step: step, seconds: steps * took, if: not (skipped_before >= 0)}
      - {counter: loss, role: loss, value: value}
      - {counter: samples_per_second, value: speed}

  - match: '\[Rank (?P<rank>\d+)\] \[Torch\] Checkpoint (?P<tag>\S+) is (?:about to be saved|begin to save)'
    process: {rank: rank}
    instant: checkpoint
    role: pause
    args: [tag]

  - match: '\[launch\.py:\d+:\w+\] .* exits with return code = (?P<exit_code>-?\d+)'
    instant: launch_failed
    role: worker_exit
    args: [exit_code]

  - match: '\[launch\.py:\d+:main\] Process \d+ exits successfully'
    instant: finished
    role: finished
    once: ''
