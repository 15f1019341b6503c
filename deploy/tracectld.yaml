# Settings of the tracectld system service. As it stands, it watches nothing and only root can ask it.
#
#   tracectld --config /etc/tracectl/tracectld.yaml --check-config
#   systemctl reload tracectld     for "What to read" (but host) and allowed_roots
#   systemctl restart tracectld    for the rest

# ---- What to read ----

# Directories, files and globs. Each, and each match of a glob, is a run. The user "tracectl" must
# be allowed to read them; docs/deployment.md shows how.
#watch:
#  - /shared/jobs/slurm-*.out
#  - /shared/runs/*

# Paths that make one named run together, and the zone of its log times.
#run:
#  - gpt=/shared/gpt/logs
#  - gpt=/scratch/gpt/traces
#run_timezone:
#  - gpt=America/Los_Angeles

# Files and directories to leave out of every watch.
#exclude: [backup, "*.bak"]

# Rules to use instead of the built-in presets.
#rules: /etc/tracectl/rules.yaml

# The zone of log times that have none. Default: this machine's.
#timezone: Asia/Shanghai

# What to call this node. Default: its host name.
#host: gpu01

# The service samples no job unless a drop-in makes it the jobs' user; see docs/deployment.md.

# The most cores that one load or query may take from training. Without it, all.
threads: 4

# Analyses wait, or are refused, to keep the daemon within this; 0 lifts it. Keep it below the
# unit's MemoryMax.
#memory_limit: 1536MiB

# ---- Storage ----

# On a local disk. The unit lets the daemon write only here.
state_dir: /var/lib/tracectl

# The oldest events go once either limit is passed; 0 lifts it.
#retention_size: 10GiB
#retention_time: 30d

# ---- Access ----
# Whoever may connect sees all that the daemon has read.

listen:
  - unix:/run/tracectl/tracectld.sock
# Read-only, for other machines. It needs the TLS settings below.
#  - 0.0.0.0:7437

# Let the members of a group use the socket, and add watches below these directories only.
#socket_group: tracectl
#allowed_roots:
#  - /shared

# This node's files from tracectl-certs.
#tls_cert: /etc/tracectl/tls/cert.pem
#tls_key: /etc/tracectl/tls/key.pem
#tls_ca: /etc/tracectl/tls/ca.pem

# Admit clients that send this token, too.
#token_file: /etc/tracectl/token

# On a login node: answer for these nodes as well.
#peers: gpu[01-64]

# Serve Prometheus metrics, with no authentication. A bare port is on loopback.
#metrics: 9437
