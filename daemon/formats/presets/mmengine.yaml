# MMEngine and MMCV (OpenMMLab): steps, a counter for each key, validation metrics and checkpoints.
name: mmengine
rename: {lr: learning_rate}

rules:
  - match: ' - INFO - resumed epoch:? \d+, iter:? (?P<step>\d+)'
    set: {resumed: step}

  - match: ' - INFO - Checkpoints will be saved to '
    do:
      - start_steps: resumed or 0
      - set: {resumed: null}

  # Epoch(train)  [1][5/6]  lr: 2.5e-05  eta: 0:02:01  time: 0.5191  memory: 1619  loss: 2.7086
  # Iter(train) [ 100/3000]  base_lr: ...
  - match: '(?:Epoch\(train\) +\[(?P<epoch>\d+)\]|Iter\(train\) +)\[ *(?P<index>\d+)/(?P<length>\d+)\](?=(?:.* time: (?P<mean>[\d.]+))?)'
    do: &step
      - step: (epoch - 1) * length + index or index
        seconds: steps * mean
        args: {epoch: epoch, total_steps: not epoch and length}
      - each: '\s(?!eta:)(?P<key>[^\s:]+): (?P<value>\S+)'
        counter: '{key}'
        value: value

  # Epoch [1][50/7330]<tab>lr: 1.978e-03, eta: 1 day, 2:03:04, time: 0.412, loss: 1.2
  - match: ' - INFO - (?:Epoch \[(?P<epoch>\d+)\]|Iter )\[(?P<index>\d+)/(?P<length>\d+)\](?=\s+\w*lr\w*: )(?=(?:.* time: (?P<mean>[\d.]+))?)'
    do: *step

  - match: '(?:Epoch|Iter)\(val\) [][ \d/]+ eta: '
    if: not evaluation
    do:
      - instant: evaluation
        role: pause
      - set: {evaluation: 1}

  # The last line of a pass holds its metrics.
  - match: '(?:Epoch|Iter)\((?P<split>val|test)\) +(?:\[\d+\])?\[ *(?P<index>\d+)/(?P<length>\d+)\](?!.* eta: )(?=(?:.* time: (?P<mean>[\d.]+))?)'
    if: index == length
    do:
      - set: {evaluation: null}
      - {slice: eval, role: pause, seconds: length * mean, track: eval, args: [split], if: mean}
      - each: ' (?P<key>[^\s:]+): (?P<value>\S+)'
        counter: '{split}/{key}'
        value: value

  - match: ' - INFO - Saving checkpoint at (?P<at>\d+) (?P<unit>epochs|iterations)'
    instant: checkpoint
    role: pause
    args: [at, unit]
