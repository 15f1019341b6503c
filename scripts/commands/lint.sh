#!/usr/bin/env bash
# Runs the linters. With directories as arguments, checks only the C++ in those.
set -euo pipefail
source scripts/packages.sh
source scripts/sources.sh
install_missing "${LINT_PACKAGES[@]}"
./dev build generated_headers

if (($#)); then
  find "$@" \( -name '*.cc' -o -name '*.h' \) -exec clang-format-19 --dry-run -Werror {} +
else
  sources '*.cc' '*.h' '*.proto' | xargs clang-format-19 --dry-run -Werror
  sources '*.sh' '*.sbatch' | xargs shellcheck -x dev .ci/run
  # Two examples are called train.py, and mypy takes each name once.
  mypy=(mypy --strict --ignore-missing-imports --cache-dir build/mypy)
  sources '*.py' | grep -v ^examples/jobs/ | xargs "${mypy[@]}"
  "${mypy[@]}" examples/jobs
  flake8 clients/probe examples/{jobs,quiet_job.py} tests/{corpus,e2e,probe,real_jobs,web}
fi
bash scripts/check_layers.sh

# clang-tidy spends most of its time in third-party headers, so it reads each layer, such as
# daemon/store, as one unit. Programs, which each define main(), are units of their own.
rm -rf build/lint
mkdir -p build/lint
for source in $(sources '*.cc'); do
  directory=$(dirname "$source")
  [[ $# == 0 || " $* " == *" $directory "* ]] || continue
  case $source in
    tests/fuzz/* | */main.cc) unit=${source%.cc} ;;
    tests/*) unit=$directory ;;
    clients/* | daemon/*) unit=$(cut -d/ -f1,2 <<<"$directory") ;;
    *) unit=${directory%%/*} ;;
  esac
  echo "#include \"$source\"" >>"build/lint/${unit//\//-}.cc"
done
read -ra flags <<<"$(pkg-config --cflags sdl2 imgui freetype2 stb spdlog | sed 's/-I/-isystem/g')"
find build/lint -name '*.cc' -printf '%s %p\n' | sort -rn | cut -d' ' -f2 |
  xargs -r -P "$(nproc)" -I{} clang-tidy-19 --quiet --config-file .clang-tidy {} -- \
    -std=c++20 -DNDEBUG -fno-caret-diagnostics -I. -isystem build/generated "${flags[@]}"
echo "Lint passed."
