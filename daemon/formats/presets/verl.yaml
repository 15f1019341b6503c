# verl: steps with their phases in sequence, and loss, reward, KL, lengths and throughput.
name: verl
rename:
  actor/pg_loss: loss
  val/loss: eval_loss
  testing: eval
  save_checkpoint: checkpoint

rules:
  # (TaskRunner pid=1) step:1 - timing_s/gen:42.247 - actor/pg_loss:np.float64(-0.045) - ...
  # Sampled model output shares the log, so the line must start so.
  - match: '^step:(?P<step>\d+)(?= - (?:.* - )?timing(?:_s)?/)(?=(?:.* timing_s/step:(?P<total>\S+))?)'
    do:
      # Some versions leave evaluation and saving out of the total, and old ones have none.
      - set: {phases: 0}
      - each: &phase ' timing(?:_s)?/(?!\w*(?:step|total):|generate_sequences:|reshard:)(?P<phase>\w+):(?P<took>\S+)'
        set: {phases: phases + took or phases}
      - step: step
        seconds: max(total or 0, phases)
      - each: *phase
        slice: '{phase}'
        seconds: took
      - each: ' - (?!timing|global_seqlen/|training/|[^:]*/(?:max|min):)(?P<key>[^\s:]+):(?P<value>\S+)'
        counter: '{key}'
        value: value

  # Supervised fine-tuning has no phases, and only some versions print its time.
  - match: '^step:(?P<step>\d+)(?: - \S+)*? - train/loss:(?P<loss>\S+)(?=(?:.* train/time\(s\):(?P<took>\S+))?)'
    do:
      - {step: step, seconds: took}
      - {counter: loss, role: loss, value: loss}
      - &metrics {each: ' - (?P<key>[^\s:]+):(?P<value>\S+)', counter: '{key}', value: value}

  # Validation on a line of its own.
  - match: '^step:\d+(?= - (?:val|test_score))(?!.* timing(?:_s)?/)'
    do: [*metrics]

  - match: '^\(?[''"]?Final validation metrics: '
    instant: finished
    role: finished
    once: ''
