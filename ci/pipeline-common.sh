# shellcheck shell=bash
# Shared by pipeline-gate and pipeline-nightly, which run in the user's checkout.

on_github() { [ "${GITHUB_ACTIONS:-}" = true ]; }

say() { printf '%s: %s\n' "${0##*/}" "$1" >&2; }

refuse() {
    say "$1"
    exit 2
}

# Appends each line of the text to the array `arguments`.
add_lines() {
    local line
    while read -r line; do
        [ -z "$line" ] || arguments+=("$line")
    done <<<"${1//$'\r'/}"
}

# build_trueline VARIABLE: builds this script's repository, and sets the variable to the command.
build_trueline() {
    local root
    root=$(cd "$(dirname "$0")/.." && pwd)
    # In a shell of its own, since common.sh changes the folder.
    bash -euo pipefail -c '. "$1/ci/common.sh" && build build/pipeline' build "$root" ||
        refuse "cannot build Trueline"
    printf -v "$1" %s "$root/build/pipeline/trueline"
}

# Trueline prints what the code under test wrote, in which GitHub must see no workflow command.
run_untrusted() {
    local token result=0
    token=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
    ! on_github || echo "::stop-commands::$token"
    "$@" 2>&1 || result=$?
    ! on_github || printf '\n::%s::\n' "$token"
    return "$result"
}
