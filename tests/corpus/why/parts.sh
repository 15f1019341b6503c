# shellcheck shell=bash
# Pieces of logs, as the frameworks print them.

# steps FIRST LAST [LOSS] [NORM]
steps() {
  for step in $(seq "$1" "$2"); do
    echo " iteration $step/ 900 | consumed samples: 8 | elapsed time per iteration (ms): 500.0 |" \
      "lm loss: ${3:-2.5} | grad norm: ${4:-0.5} |"
  done
}

# raises PREFIX ERROR
raises() {
  printf '%s\n' "$1Traceback (most recent call last):" "$1  File \"fit.py\", line 9, in <module>" \
    "$1    main()" "$1  File \"data.py\", line 88, in load_clip" "$1    read(path)" "$1$2"
}

# loses RANK
loses() {
  raises "[rank$1]: " 'RuntimeError: [../gloo/transport/tcp/pair.cc:5] Connection closed by peer'
}

# times_out RANK TIME
times_out() {
  echo "[rank$1]:[E401 $2.000000000 ProcessGroupNCCL.cpp:6] [Rank $1] Watchdog caught collective" \
    'operation timeout: WorkNCCL(SeqNum=7, OpType=ALLREDUCE, Timeout(ms)=600000) ran for 600001' \
    'milliseconds before timing out.'
}

# dies RANK LOCAL_RANK HOST EXIT_CODE TIME
dies() {
  local pid=${5//:/}$1
  echo "E0401 $5.000000 70 api.py:8] failed (exitcode: $4) local_rank: $2 (pid: $pid) of binary: py"
  raises '' 'torch.distributed.elastic.multiprocessing.errors.ChildFailedError: '
  printf '%s\n' 'Root Cause (first observed failure):' "  host      : $3" \
    "  rank      : $1 (local_rank: $2)" "  exitcode  : $4 (pid: $pid)"
}

# cancels TIME [REASON]
cancels() {
  echo "slurmstepd: error: *** STEP 7.0 ON gpu01 CANCELLED AT 2024-04-01T$1 ${2:+DUE TO $2 }***"
}

# Prints the cause, ranks, hosts and step of each finding in the log on standard input.
verdict() {
  cat >job.log
  touch -d 2024-04-02 ./*.log  # Most stamps have no year.
  tracectl why job.log "$@" --format jsonl | sed -E 's/,"line".*/}/'
}
