#!/usr/bin/env bash
# Measures `why` on real PyTorch jobs, for over an hour; --help lists the choices.
# $TORCH_PYTHON names a Python that has PyTorch, transformers, accelerate and Lightning. Without it,
# micromamba installs them in build/torch.
set -euo pipefail
source scripts/packages.sh
install_missing procps

python=${TORCH_PYTHON:-$PWD/build/torch/bin/python}
if [[ -z ${TORCH_PYTHON:-} && ! -x $python ]]; then
  if ! command -v micromamba >/dev/null; then
    echo "Install micromamba, or set TORCH_PYTHON to a Python that has PyTorch." >&2
    exit 1
  fi
  micromamba create --yes --prefix "$PWD/build/torch" --channel conda-forge \
    'python>=3.10' pytorch-cpu transformers accelerate lightning
fi

./dev build tracectld tracectl
PATH=$PWD/build/bin:$PATH exec "$python" tests/real_jobs/measure.py "$@"
