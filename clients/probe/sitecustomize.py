"""Starts the probe in each Python process that has this directory on its PYTHONPATH.

Every version of Python may load this file, so it uses no newer syntax.
"""
import os
import sys

_here = os.path.dirname(os.path.abspath(__file__))
_dont_write_bytecode = sys.dont_write_bytecode
try:
    if sys.version_info >= (3, 8) and os.environ.get("PYTHON_TRACECTL_DIR"):
        sys.dont_write_bytecode = True  # This directory belongs to a package.
        from tracectl_probe import sampler
        sampler.install(os.environ["PYTHON_TRACECTL_DIR"])
except Exception:
    pass  # The job goes on without samples.
finally:
    sys.dont_write_bytecode = _dont_write_bytecode

# Step aside for the sitecustomize that this one hides. If there is none, the ImportError is the one
# that Python would have met, and passes over.
sys.path[:] = [entry for entry in sys.path if os.path.abspath(entry) != _here]
_this = sys.modules.pop("sitecustomize")
__import__("sitecustomize")
