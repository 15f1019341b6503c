# Python's tracebacks and C++'s uncaught exceptions. It comes after the presets that know a more
# exact cause, whose failures take the frames that are gathered here.
name: tracebacks

rules:
  # The traceback that follows belongs to the one before.
  - match: 'During handling of the above exception, another|The above exception was the direct cause|^Original Traceback|^-- Process \d+ terminated with the following error'
    traceback: chained

  # Python prints these and goes on.
  - match: 'Exception ignored |Exception in thread |--- Logging error ---|Error in atexit\.|Exception in (?:ASGI application|callback )|exception was never retrieved|Exception occurred during processing of request'
    traceback: caught
  - {match: '/multiprocessing/\w+\.py", line \d+, in (?:_run_finalizers|_serve)$', traceback: caught}
  - {match: 'Traceback \(most recent call last\)', traceback: ''}
  - match: '(?:\bWARN(?:ING)?\b|\bW\d{4} |\[serving\w*\.py:).{0,200}Traceback \(most recent call last\)'
    traceback: caught

  - match: '  (?P<frame>File "[^"]+", line \d+(?:, in \S+|$))'
    frame: '{frame}'
  # As Rich draws them, in a box.
  - match: '│ (?P<path>\S+\.py):(?P<number>\d+) in (?P<function>\S+)'
    frame: 'File "{path}", line {number}, in {function}'

  # faulthandler prints its frames after the error, innermost first, for one thread after another.
  - {match: 'Fatal Python error: ', set: {fatal: 1}}
  - match: '^(?:Current thread 0x\w+.*|Stack) \(most recent call first\):'
    if: fatal
    do: [{traceback: chained}, {set: {dumping: 1, fatal: null}}]
  - match: '^  (?P<place>File "[^"]+", line \d+) in (?P<function>\S+)'
    if: dumping
    outer_frame: '{place}, in {function}'
  - match: '^  File "[^"]+", line \d+ in (?:<module>|_bootstrap)$|^Extension modules: '
    if: dumping
    do: [{instant: stack_dump, role: crash}, {set: {dumping: null}}]

  # torchrun raises this once it has reported its workers.
  - match: 'multiprocessing\.errors\.ChildFailedError'
    traceback: ''

  # A logger may put its header before each line of a traceback. "TestError: 0.3" is a figure.
  - match: '(?:^|(?P<header>[]):|] ))(?P<type>(?:[a-z_]\w*\.)*+(?!ChildFailedError|Error\b)(?:[A-Z_]\w*)?(?:Error|Exception))(?:\(\w+\))?(?::? *$|: (?P<message>(?P<figure>[\d.]+(?![\w.]| [a-z]))?.{0,300}))'
    if: not failed and (in_traceback or not header and message and not figure)
    instant: '{type}'
    role: exception
    args: [message]

  # Those with other names, such as StopIteration or subprocess.TimeoutExpired.
  - match: '(?:^|\] )(?P<type>(?:[a-z_]\w*\.)++(?:[A-Z]\w*+|\w*error|timeout)|(?:[A-Z][a-z\d]++){2,})(?<!Warning)(?:$|: (?P<message>.{1,300}))'
    after_frame: true
    if: in_traceback and not failed
    instant: '{type}'
    role: exception
    args: [message]

  - match: '^ *what\(\): +(?P<message>.{1,300})'
    if: not failed
    instant: cpp_exception
    role: exception
    args: [message]

  # argparse prints no traceback.
  - match: '^[^:]{1,100}: error: (?P<message>(?:unrecognized arguments|the following arguments are required|ambiguous option|argument \S+): .{1,300})'
    instant: bad_arguments
    role: exception
    args: [message]
