#!/bin/sh
# Starts a program of the relocatable tarball with the tarball's own loader and libraries, so that
# it needs nothing of the system but its kernel.
self=$0
if [ -L "$self" ]; then self=$(readlink -f "$self"); fi
case $self in /*) ;; *) self=$PWD/$self ;; esac
name=${self##*/}
root=${self%/*}/..
# The clients find tracectld and tracectl-gui here.
export PATH="${self%/*}:$PATH"
# A job under `tracectl run` keeps its own fonts.
if [ "$name" = tracectl-gui ]; then
  export FONTCONFIG_FILE="${FONTCONFIG_FILE:-$root/share/tracectl/fonts/fonts.conf}"
fi
# The loader goes by the program's name, so that ps and top show that.
exec "$root/libexec/$name/$name" --library-path "$root/lib/bundled" --argv0 "$name" \
  "$root/libexec/$name/program" "$@"
