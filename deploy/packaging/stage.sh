#!/usr/bin/env bash
# stage.sh PREFIX: installs the build there, with the manual pages and completion that its programs'
# own help gives.
set -euo pipefail
prefix=$1
cmake --install build --prefix "$prefix" --strip >/dev/null
export PATH=$prefix/bin:$PATH
version=$(tracectl --version | cut -d' ' -f2)

# manual PROGRAM [COMMAND...] writes its page, and those of the commands that it lists.
manual() {
  local page=${*} command
  page=${page// /-}
  help2man --no-info --locale C.UTF-8 --source "tracectl $version" --version-string "$version" \
    --name "$("$@" --help | sed -n '1,2{/^Usage:/!s/\.\?$//p}')" --help-option "${*:2} --help" "$1" |
    sed -E -e "s/^\.TH [^ ]+/.TH ${page^^}/; /^\.SH NAME/{n;s/^[^ ]+/$page/}" \
      -e '/^\.SH EXAMPLES/a .nf' \
      >"$prefix/share/man/man1/$page.1"
  for command in $("$@" --help | sed -nE 's/^  ([a-z]+)  +[A-Z].*/\1/p'); do
    manual "$@" "$command"
  done
}

mkdir -p "$prefix"/share/{man/man1,bash-completion/completions}
for program in tracectl tracectld tracectl-gui tracectl-certs; do
  manual "$program"
done

completions=$prefix/share/bash-completion/completions
tracectl completion >"$completions/tracectl"
for program in tracectld tracectl-gui; do
  options=$("$program" --help | sed -nE 's/^  (-.,)?(--[a-z-]+).*/\2/p' | xargs)
  echo "complete -o default -W '$options' $program" >"$completions/$program"
done
