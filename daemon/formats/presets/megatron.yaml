# Megatron-LM and its forks: steps, loss and other figures, timers, memory, checkpoints and evaluation.
name: megatron
scope: log  # The last rank prints the steps, and the first the checkpoints.
rename:
  lm loss: loss
  lm_loss: loss
  learning rate: learning_rate
  grad norm: grad_norm
  loss scale: loss_scale
  params norm: params_norm
  num zeros: num_zeros
  global batch size: global_batch_size
  consumed samples: consumed_samples
  consumed tokens: consumed_tokens
  throughput per GPU (TFLOP/s/GPU): tflops
  TFLOPs: tflops

rules:
  # Under DeepSpeed, whose own line gives the step already.
  - match: '\] step=(?P<step>\d+), skipped='
    set: {deepspeed_step: step}

  # [2026-07-15 06:50:30.675201] iteration 2000/ 15535 | ... (ms): 1388.4 | lm loss: 3.1E+00 |
  - match: 'iteration +(?P<step>\d+)/ *(?P<total_steps>\d+) (?=\|.*?elapsed time per iteration \((?:ms\): +(?P<ms>[\d.]+)|s\): +(?P<s>[\d.]+)))'
    do:
      - {end: checkpoint, id: saved, seconds: 0, if: saved}
      - {set: {saved: null}, if: saved}
      - step: step
        seconds: steps * (ms / 1000 or s)
        args: [total_steps]
        if: not (step == deepspeed_step)
      - each: '\| +(?!elapsed time per|number of)(?P<key>[^|:]+): +(?P<value>[^ |]+) *(?=\||$)'
        counter: '{key}'
        value: value
      - each: 'number of (?P<kind>skipped|nan) iterations: +(?P<count>[1-9]\d*)'
        instant: '{kind}_iterations'
        category: warning
        args: [step, count]

  - match: 'loaded checkpoint from .* at iteration +(?P<step>\d+)'
    set: {resumed: step}

  # Megatron-Bridge.
  - match: 'Starting training loop at iteration (?P<step>\d+)'
    start_steps: step

  # Older versions print no other dates.
  - match: '\[(?P<stage>(?P<exiting>exiting program )?[^]]+)\] datetime: (?P<date>[\d-]+ [\d:.]+)'
    time: date
    do:
      - start_steps: resumed or 0
        if: stage == "before the start of training step"
      - set: {done: stage == "after training is done" or stage == "after training ends" or exiting}
      - {instant: finished, role: finished, if: done, once: ''}

  - match: 'saving checkpoint at iteration +(?P<step>\d+) to '
    begin: checkpoint
    role: pause
    id: step
    track: checkpoint
    args: [step]

  # Without a date here, the timer that follows tells how long it took. None follows the last save.
  - match: 'successfully saved (?:local )?checkpoint (?:from|at) iteration +(?P<step>\d+)'
    do:
      - {end: checkpoint, id: step, if: timed or done}
      - {set: {saved: step}, if: not (timed or done)}

  - match: 'save-checkpoint(?:-non-persistent)?(?: \.+)?: (?:\([\d.]+, )?(?P<ms>[\d.]+)'
    if: saved
    do:
      - {end: checkpoint, id: saved, seconds: ms / 1000}
      - set: {saved: null}

  # forward-backward ...............................: (1365.99, 1366.08), or only the maximum
  - match: '(?<!\S)(?P<timer>[\w/-]+) \.*\.\.\.: (?:\([\d.]+, )?(?P<slowest_ms>\d+\.\d\d)(?:\)|$)'
    do:
      - {counter: 'timer_ms/{timer}', value: slowest_ms}
      - {slice: eval, role: pause, seconds: slowest_ms / 1000, track: eval, if: timer == "evaluate"}

  - match: 'validation(?P<dataset>-\S+)? (?:loss|results) at (?:iteration +\d+|the end of training)(?![^|]*test)[^|]*\| lm[ _]loss value: (?P<value>\S+)'
    counter: 'eval_loss{dataset}'
    value: value

  - match: '\[Rank (?P<rank>\d+)\] \([^)]*\) memory \(MB\) (?=\|)'
    process: {rank: rank}
    each: '\| (?P<key>[a-z ]+): (?P<value>[\d.]+)'
    counter: 'memory_mb/{key}'
    value: value

  # Megatron-Bridge: [Rank 0] (after 10 iterations) memory (GB) | mem-allocated-gigabytes: 41.25 | ...
  - match: '\[Rank (?P<rank>\d+)\] \([^)]*\) memory \(GB\) (?=\|)'
    process: {rank: rank}
    each: '\| mem-(?P<key>[a-z-]+)-gigabytes: (?P<value>[\d.]+)'
    counter: 'memory_gb/{key}'
    value: value
