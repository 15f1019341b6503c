# What a sampled frame says that its rank is doing. `category` is the frame's file, `name` its
# function, and `calls` the names that its line calls. The first entry that matches counts.
#
# `wait` counts only for the innermost frame; `pause` and `input` count anywhere on the stack.
roles:
  - {role: wait, category: '/torch/autograd/', name: '^(?:_engine_run_backward|backward|grad)$'}
  - role: wait
    category: '/torch/(?:distributed/(?:distributed_c10d|utils|rendezvous|_functional_collectives|elastic/utils/store)|nn/parallel/distributed)\.py$'
  - {role: wait, category: '/torch/(?:cuda|xpu|accelerator)/|/torch_npu/', name: '^(?:synchronize|wait)$'}
  - {role: wait, category: '/jax/_src/', name: '^(?:_value|block_until_ready|try_to_block)$'}
  # A wait for a queue, a lock or a process is none for another rank.
  - role: none
    category: '/lib/python[\d.t]+/(?!site-packages/|dist-packages/)|^<frozen '
  # A GPU's queue stalls in a collective, and the CPU then stops wherever it needs a result.
  - role: wait
    calls: '\.(?:wait|item|tolist|cpu|synchronize|block_until_ready|device_get)\(\)'

  - {role: input, category: '/torch/utils/data/'}
  - {role: pause, category: '/torch/(?:serialization\.py$|distributed/checkpoint/|_inductor/compile_fx\.py$|_dynamo/convert_frame\.py$)'}
  - {role: pause, category: '/loops/(?:evaluation|prediction)_loop\.py$'}
  # These are parts of every step, whatever they are called.
  - {role: none, name: '^_maybe_'}
  - {role: none, category: '/torch/|/activation_checkpointing/|/tensor_parallel/'}
  - role: pause
    name: '(?i)^(?!.*train).*(?:(?:^|_)(?:save|eval|evaluate|evaluation|validate|validation|estimate_loss|load_checkpoint)(?:_|$)|保存|评估|验证)'
