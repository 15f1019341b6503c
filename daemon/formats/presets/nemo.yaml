# NeMo 2: steps and a counter for each figure.
name: nemo
rename: {reduced_train_loss: loss, val_loss: eval_loss, lr: learning_rate}

rules:
  # Training epoch 0, iteration 7/99 | lr: 2e-05 | global_step: 7 | train_step_timing in s: 2.262
  # Steps count from 0. Only the timing callback adds a duration.
  - match: 'Training epoch \d+, iteration \d+/\d+ (?=.*?\| global_step: (?P<step>\d+))(?=(?:.*?\| train_step_timing in s: (?P<took>\S+))?)'
    do:
      - step: step
        seconds: steps * took
      - each: '\| (?!global_step:|train_step_timing)(?P<key>[^|:]+): (?P<value>\S+)'
        counter: '{key}'
        value: value

  - match: '`Trainer\.fit` stopped: '
    instant: finished
    role: finished
    once: ''
