# The roles that names imply in traces. The first entry that matches counts.
roles:
  - {role: loss, kind: counter, name: '^loss$'}
  - {role: none, kind: counter}
  - {role: none, kind: instant}

  - {role: copy, device: gpu, category: '(?i)memcpy|memset'}
  - {role: point_to_point, device: gpu, category: '(?i)^kernel$', name: '(?i)[nr]ccl.*(?:send|recv)'}
  - {role: communication, device: gpu, category: '(?i)^kernel$', name: '(?i)[nr]ccl'}
  - {role: compute, device: gpu, category: '(?i)^kernel$'}
  # XLA gives no categories, and repeats its streams' work on tracks of other names.
  - {role: copy, device: gpu, category: '^$', track: &stream '^(?!XLA).*(?i:stream)', name: '(?i)^mem(?:cpy|set)'}
  - {role: point_to_point, device: gpu, category: '^$', track: *stream, name: '(?i)[nr]ccl.*(?:send|recv)'}
  - {role: communication, device: gpu, category: '^$', track: *stream, name: '(?i)[nr]ccl'}
  - {role: compute, device: gpu, category: '^$', track: *stream}
  - {role: none, device: gpu}

  - {role: none, category: '^python_function$'}
  - {role: recording, category: '^Trace$'}
  - {role: step, name: '^(?:ProfilerStep#\d+|step)$'}
  - {role: point_to_point, name: '^gloo:(?:send|recv)'}
  - {role: communication, name: '^gloo:'}
  - role: pause
    category: &annotation '^user_annotation$'
    name: '(?:(?<![A-Za-z])|(?<=[a-z])(?=[A-Z]))(?i:checkpoint|ckpt|sav(?:e|ing)|eval|valid|test|compil|init|setup|startup|warmup)|保存|检查点|评估|验证|编译|初始化'
  - role: wait
    category: *annotation
    name: '(?i:backward|bwd|reduce|gather|all_?to_?all|broadcast|barrier|sync|nccl|recv)|(?:(?<![A-Za-z])|(?<=[a-z])(?=[A-Z]))(?i:comm|wait|bubble|idle)|反向|同步|通信|等待'
  - role: input
    category: *annotation
    name: '(?:(?<![A-Za-z])|(?<=[a-z])(?=[A-Z]))(?i:data|load|read|fetch|batch|input)|数据'
  - {role: phase, category: *annotation}
