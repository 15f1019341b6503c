# MLPerf's :::MLLOG lines: init, run, epoch, block and eval intervals, accuracy, loss and throughput.
name: mlperf
rename: {train_loss: loss}

rules:
  # Some submissions log the ends of the standard intervals as points in time.
  - match: '"time_ms": *(?P<ms>[\d.]+), *"event_type": *"(?:INTERVAL_START|\w+(?=", *"key": *"(?:init|run|epoch|block|eval)_start))", *"key": *"(?P<interval>\w+)_start"'
    time: ms
    time_format: unix_ms
    do:
      # Every rank opens it, also where nothing tells their lines apart.
      - {begin: init, role: pause, once: '', if: interval == "init"}
      - begin: '{interval}'
        if: interval != "init"
        fields: '"(?!file|lineno|value)(\w+)": *+"?([^",{}]+)'

  - match: '"time_ms": *(?P<ms>[\d.]+), *"event_type": *"(?:INTERVAL_END|\w+(?=", *"key": *"(?:init|run|epoch|block|eval)_stop))", *"key": *"(?P<interval>\w+)_stop"(?=(?:.*"status": *"(?P<status>\w+))?)'
    time: ms
    time_format: unix_ms
    do:
      - {end: '{interval}', args: [status]}
      - {instant: finished, role: finished, args: [status], if: interval == "run"}

  - match: '"time_ms": *(?P<ms>[\d.]+), *"event_type": *"\w+", *"key": *"(?P<key>eval_accuracy|eval_loss|train_loss)", *"value": *(?P<value>"?[-+\w.]+)'
    time: ms
    time_format: unix_ms
    counter: '{key}'
    value: value

  - match: '"time_ms": *(?P<ms>[\d.]+), *"event_type": *"\w+", *"key": *"tracked_stats", *"value": *\{'
    time: ms
    time_format: unix_ms
    each: '\G,? *"(?P<key>[^"]+)": *(?P<value>[^,{}]+)'
    counter: '{key}'
    value: value
