"""Records where a Python process is, for `tracectl run`. It judges nothing.

    the job's process                       a process of its own
    sampler, pytorch ──── link (pipes) ───▶ recorder, profile_request ──▶ sample_file

The recorder is apart so that the job never touches the run's file system, and so that a rank is
still seen when it is stopped, is killed or holds the GIL.

The modules that run in the job import only what is built into Python or already loaded. Any other
could take the place of a module of the job's that has the same name.
"""
