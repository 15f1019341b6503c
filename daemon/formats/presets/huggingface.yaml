# Hugging Face Trainer: steps from its progress bar, metrics, evaluations, checkpoints and the run.
name: huggingface
scope: log  # A redrawn bar loses its launcher's prefix.

rules:
  # These are printed at the INFO level only.
  - match: '(?<!\S)Num Epochs = (?P<count>[\d,]+)'
    set: {epochs: count + 0}
  - match: '(?<!\S)Num update steps per epoch = (?P<count>[\d,]+)'
    set: {epoch_steps: count + 0}
  - match: '(?<!\S)Total optimization steps = (?P<count>[\d,]+)'
    do:
      - set: {bar: count + 0, bar_at: 0, training: 1, resumed: null}
      - start_steps: 0
  - match: '(?<!\S)Continuing training from global step (?P<count>\d+)'
    do:
      - set: {resumed: count + 0}
      - start_steps: resumed

  #  15%|#5        | 50/339 [06:15<34:10,  7.09s/it]
  # Any loop may draw such a bar, and evaluation does. So `bar` is the length of the outermost one,
  # and it counts as `training` only after a sign of the Trainer: the lines above, metrics, or a
  # frame that is drawn again, as it is after metrics that are still in stdout's buffer.
  # ms-swift gives its bar the title "Train".
  - match: '^(?:Train:)? *\d+%\|[^|]*\| (?P<step>\d+)/(?P<total_steps>\d+) \[(?P<elapsed>[\d:]+)<[^,]*, +(?:(?P<pace>[\d.]+)s/it|(?P<rate>[\d.]+)it/s|\?it/s)\]'
    if: not bar or total_steps == bar or (bar_at == bar and not trained)
    time: elapsed
    time_format: elapsed
    do:
      - set: {training: null, bar_at: null, period: null, logged: null, printed: null}
        if: total_steps != bar or step < bar_at
      # Metrics were `logged` each `period` steps, for as long as the frames bear that out.
      - set:
          training: 1
          period: period or step + 0
          logged: step == (logged or 0) + period and step + 0 or logged
        if: step == bar_at and step > 0 and step < total_steps
      - set: {bar: total_steps + 0, bar_at: step + 0}
      - {start_steps: resumed or 0, if: step == 0 and not trained}
      - step: step
        if: training and step > 0
        seconds: steps * (pace or 1 / rate)
        back_to_back: true
        args: [total_steps]
      - {set: {trained: total_steps + 0}, if: training}

  # A bar inside the training bar. Its metrics draw a frame again too, which tells no period.
  - match: '^(?:Val:)? *0%\|[^|]*\| 0/(?P<length>\d+) \['
    if: length != bar
    do:
      - {instant: evaluation, role: pause, if: trained}
      - set: {period: period or bar}

  # {'loss': '1.681', 'grad_norm': '0.3534', 'learning_rate': '1.324e-05', 'epoch': '0.08889'}
  # Buffering may delay it by many steps, so its epoch places it, or else how many came before.
  # LLaMA-Factory logs an echo of each, which counts only in a file without the bar.
  - match: "(?P<echo>>> )?\\{(?='(?:(?P<is_training>loss': )|eval_))(?=.*'epoch': '?(?P<epoch>[\\d.e-]+))(?=(?:.*'eval_\\w*runtime': '?(?P<runtime>[\\d.e+]+))?)"
    if: not (echo and bar_at > 0)
    do:
      - {set: {training: 1}, if: is_training and bar_at < bar}
      - {set: {printed: (printed or 0) + period}, if: is_training}
      - set:
          late: printed < logged or is_training and printed == logged
          at: round(epoch * (epoch_steps or trained / epochs)) or late and printed
      - {slice: eval, role: pause, seconds: runtime, at_step: at, track: eval, if: runtime}
      - each: "'(?!epoch'|eval_\\w*runtime'|elapsed_time'|remaining_time'|global_step/)(?P<key>[^']+)': (?P<value>[^,}]+)"
        counter: '{key}'
        value: value
        at_step: at

  - match: "\\{'train_runtime': '?(?P<runtime>[\\d.e+]+)(?:.*'train_loss': '?(?P<train_loss>[\\w.+-]+))?"
    do:
      - {slice: run, seconds: runtime, at_step: 0, args: [train_loss]}
      - instant: finished
        role: finished
      - set: {trained: null}

  - match: 'Saving model checkpoint to (?P<path>.*\S)'
    instant: checkpoint
    role: pause
    args: [path]
