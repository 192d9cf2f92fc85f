#!/bin/sh
# saiguard shim. `saiguard uninstall` removes it and puts back the hook that was here.
hook=@HOOK@
kept=@KEPT@
# The pre-commit framework moves us aside and calls us. If we kept its older copy, we stand in for what that called.
case $0 in *.legacy) if grep -qs 'hook-imp[l]' "$kept"; then kept=$kept.legacy; fi ;; esac

# A rebase that replays commits adds nobody's work, and would start the binary twice for each.
rebase=${GIT_DIR:-.git}/rebase-merge
# Only the trailers of commits that it combines have to be worked out anew.
combines() { [ "$hook" = prepare-commit-msg ] && [ -s "$rebase/current-fixups" ] && grep -qs trailers .saiguard.yaml; }
if [ -d "$rebase" ] && [ ! -e "$rebase/stopped-sha" ] && ! combines; then
    case $hook:$1 in
    prepare-commit-msg:* | post-commit:*)
        if [ -x "$kept" ]; then exec "$kept" "$@"; fi
        exit 0
        ;;
    post-rewrite:amend)
        # Noted for the end of the rebase, whose own list leaves out what an `exec` amends.
        read -r rewritten
        echo "$rewritten" >>"$rebase/saiguard-amended"
        if [ -x "$kept" ]; then echo "$rewritten" | "$kept" "$@"; fi
        exit
        ;;
    esac
fi

# `pre-commit` has just passed this very index for this very git, and has left a link to it.
pass=${GIT_DIR:-.git}/saiguard/passed/$PPID
if [ "$hook" = prepare-commit-msg ] && [ "$GIT_INDEX_FILE" -ef "$pass" ] && [ ! -e "$pass.used" ] && true >"$pass.used"; then
    if [ -x "$kept" ]; then exec "$kept" "$@"; fi
    exit 0
fi

binary=@BINARY@
if [ ! -x "$binary" ] && ! binary=$(command -v saiguard); then
    echo "error: saiguard is no longer installed, but its $hook hook still is" >&2
    echo "hint: install saiguard again, or remove its hooks by hand:" >&2
    printf '%s\n' @REMOVAL@ >&2
    exit 1
fi
exec "$binary" hook "$hook" --then "$kept" -- "$@"
