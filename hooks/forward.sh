#!/bin/sh
# saiguard shim. It runs the repository's own hook of this name, if there is one.
kept=@KEPT@
if [ -x "$kept" ]; then exec "$kept" "$@"; fi
