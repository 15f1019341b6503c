# vLLM: start-up phases, throughput, queues and cache use for each engine, errors and shutdown.
name: vllm

rules:
  # INFO 03-28 13:08:31 [default_loader.py:384] Loading weights took 2.46 seconds
  - match: 'INFO \d\d-\d\d [\d:.]+ \[?[\w./]+:\d+\] (?P<phase>.{3,80}?)(?: \(.*\))?(?: took | takes | finished in | completed in |(?<=bytecode transform) time: )(?:[\d.]+ Gi?B (?:memory )?and )?(?P<took>[\d.]+) ?s(?:ec(?:ond)?s)?\b'
    slice: '{phase}'
    role: pause
    seconds: took
    track: start-up

  # Engine 000: Avg prompt throughput: 20.7 tokens/s, Avg generation throughput: 15.7 tokens/s, ...
  - match: '(?:(?P<engine>Engine \d+): )?Avg prompt throughput: (?P<prompt>[\d.]+) tokens/s, Avg generation throughput: (?P<generation>[\d.]+).*? Running: (?P<running>\d+).*? (?:Waiting|Pending): (?P<waiting>\d+).*? GPU KV cache usage: (?P<usage>[\d.]+)(?:.*? Prefix cache hit rate: (?P<hits>[\d.]+))?'
    process: {pid: engine}
    do:
      - {counter: prompt_tokens_per_second, value: prompt}
      - {counter: generation_tokens_per_second, value: generation}
      - {counter: running, value: running}
      - {counter: waiting, value: waiting}
      - {counter: kv_cache_percent, value: usage}
      - {counter: prefix_cache_hit_percent, value: hits}

  # Each line of a traceback is logged, so a burst from one place counts once. The server lives on.
  - match: 'ERROR \d\d-\d\d [\d:.]+ \[?(?P<source>[\w./]+\.py:\d+)\] (?P<message>.{0,300}\S)'
    instant: error
    category: error
    args: [source, message]
    once: '{source}'

  - match: '\.py:\d+\] (?:Shutdown initiated|Shutting down FastAPI HTTP server)'
    instant: shutdown
    once: ''

  - match: 'INFO \d\d-\d\d [\d:.]+ \[?[\w./]+:\d+\] Shutdown complete'
    instant: finished
    role: finished
