# The prefixes that launchers put before a line, which tell its writer. It always applies.
name: launchers

# Outermost first. A line may have any of them, each once.
prefixes:
  # "[pod/train-worker-0/pytorch] ", from `kubectl logs --prefix`.
  - '\[pod/(?P<node>[^/\] ]++)[^\] ]*+\] '

  # "nid001: " from pdsh, or "trainer-1  | " from docker compose. Programs print "loss: 2.3" too,
  # so a name is a label only before something that opens a line. It then stays one.
  - |
    (?x) ^
    (?= (?: [\d-]*+ [A-Za-z] [\w.-]*+ | \d++ (?: \.\d++ ){3} ) (?: :[ ] | (?<=\d) [ ]++ \|[ ] ) )
    (?! (?i: info | warn | debug | fatal | critical | time | date | eta
           | [\w.]* (?: error | exception | warning ) ) : )
    (?: (?P<node> [\w.-]++ ) (?: : | [ ]++ \| ) [ ]
        (?= \[ [a-z_]++ \d++ \]:  # torchrun's prefix,
          | \( [^)]*? pid=\d      # Ray's,
          | (?: [ ]*+ \[ [^]]*+ \] )*? [ ]*+ \[? [A-Z]*+ [ ]? \d [\d/-]++ [ T_] \d\d:\d\d:\d\d
            # or a logger's stamp, unlike the value in "deadline: 2024-06-20 15:39:15".
            (?: ,\d{3}\b | [.\d]*+ \] | .{0,40}? (?: INFO | WARN | DEBUG | ERROR | \.\w++:\d++\] ) )
          # After a name with a number in it, any stamp with a message will do.
          | (?<= \d:[ ] | \|[ ] ) \d [\d/-]++ [ T_] \d\d:\d\d:\d\d \S*+ [ ] .*? [^\W\d] )
      | (?P<maybe_node> [\w.-]++ ) (?: : | [ ]++ \| ) [ ] )

  # "trainer/0 " from TorchX, which is a role and its replica. It too has to prove itself.
  - '^(?=[a-z][\w.-]*+(?<=[a-z])/\d{1,5} )(?:(?P<node>\S++) (?=\[[a-z_]*+\d++\]:)|(?P<maybe_node>\S++) )'

  # From `kubectl logs --timestamps` and `docker logs -t`, or in a node's own files. A stamp with
  # neither nanoseconds nor a stream is the program's own.
  - '(?P<time>\d{4}-\d\d-\d\dT[\d:]{8}(?:\.\d{9}(?:Z|[-+][\d:]++)|\S*+(?= std(?:out|err) [FP] ))) (?:std(?:out|err) [FP] )?'

  # "[1,3]<stdout>:" from mpirun, where 1 is the job, or "[3]<stderr>:" from Horovod.
  - '\[(?:[^],]++,)?(?P<task>\d{1,6})\]<std(?:out|err)>: ?'

  # " 7: " from `srun --label`, padded to the width of the highest task.
  - '^ {0,5}+(?P<maybe_task>\d{1,6}+): '

  # "(TaskRunner pid=123, ip=10.0.0.2) " from Ray and vLLM.
  - '\((?P<name>[^)]{0,150}?) *pid=(?P<pid>\d{1,9})(?:, ip=(?P<host>[^)]++))?[^)]*+\) '

  # torchrun's "[default7]:", where "default" is a role of the user's choice. PyTorch's own
  # "[rank15]:" stands only on its log lines and, with a space, on tracebacks.
  - '\[(?!rank\d++\]:(?: |$|\[?[VIWEF][\d ])|epoch|step|iter|batch|fold)[a-z_]++(?P<local_rank>\d{1,6})\]: ?'
  - '\[rank(?P<maybe_rank>\d{1,6})\]: ?'
