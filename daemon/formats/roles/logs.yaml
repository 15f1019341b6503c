# The roles that names imply in logs, where a rule states none. The first entry that matches counts.
roles:
  # TensorBoard's process is named after its directory, and Megatron logs each figure twice.
  - {role: none, category: &board '^tensorboard$', process: '(?i) (?:val|eval|test)[^ ]*$'}
  - {role: none, category: *board, name: '(?i)(?<![a-z])(?:val|eval|test|dev(?![a-z]))| vs |验证'}
  - role: loss
    category: *board
    name: '(?i)(?:^|/)(?:(?:train(?:ing)?|lm|total|batch|epoch|step|reduced_train|global_avg)[_ -])?loss(?:_step|_epoch)?$|^loss(?:es)?/(?:train|total)'
  - {role: loss, kind: counter, name: '^loss$'}
  - {role: gradient_norm, kind: counter, name: '(?i)(?:^|/)(?:grad(?:ient)?[ _-]?|g)norm$|梯度范数'}
  - {role: none, kind: counter}

  - {role: collective_timeout, category: '^failure$', name: '(?i)timeout'}
  - {role: divergence, category: '^failure$', name: '^nan_loss$'}
  - {role: lost_peer, category: '^failure$', name: '^(nccl_error|gloo_error|launch_failed)$'}
  - {role: worker_exit, category: '^failure$', name: '^(worker_failed|root_cause)$'}
  - {role: cancelled, category: '^failure$', name: '^cancelled$'}
  - {role: out_of_memory, category: '^failure$', name: '^out_of_memory$'}
  - {role: cuda_error, category: '^failure$', name: '^cuda_error$'}
  - {role: exception, category: '^failure$'}

  - {role: finished, kind: instant, name: '^finished$'}
  - {role: collective_status, kind: instant, name: '^nccl_status$'}
  - {role: step, kind: slice, name: '^step$'}
  - {role: hung_collective, kind: slice, name: '^hung_collective$'}
  - {role: call, kind: slice, category: '^cuda'}

  # The look-behinds find the start of a word, so that "retrieval" is no "eval".
  - role: pause
    name: '(?:(?<![A-Za-z])|(?<=[a-z])(?=[A-Z]))(?i:checkpoint|ckpt|sav(?:e|ing)|eval|valid|test|compil|init|setup|startup|warmup|profiler_dump)|保存|检查点|评估|验证|编译|初始化'
  - role: wait
    kind: slice
    name: '(?i:backward|bwd|reduce|gather|all_?to_?all|broadcast|barrier|sync|nccl|recv)|(?:(?<![A-Za-z])|(?<=[a-z])(?=[A-Z]))(?i:comm|wait|bubble|idle)|反向|同步|通信|等待'
  - role: input
    kind: slice
    name: '(?:(?<![A-Za-z])|(?<=[a-z])(?=[A-Z]))(?i:data|load|read|fetch|batch|input)|数据'
  - {role: phase, kind: slice}
