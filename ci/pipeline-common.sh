# shellcheck shell=bash
# Shared by pipeline-gate, pipeline-comment and pipeline-nightly, which run in the user's checkout.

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

# In a container the job's user does not own the checkout, and git refuses it. The job is about to
# run the checkout's code, so git may trust it too. Only a global configuration reaches the
# processes of a local clone, so this makes one in FOLDER, on top of the user's own.
# trust_checkout FOLDER
trust_checkout() {
    local workspace=${GITHUB_WORKSPACE:-${CI_PROJECT_DIR:-.}} config=$1/gitconfig path
    local own=("${XDG_CONFIG_HOME:-${HOME:-}/.config}/git/config" "${HOME:-}/.gitconfig")
    [ ! -O "$workspace" ] || ! git rev-parse --git-dir >/dev/null 2>&1 || return 0
    [ -z "${GIT_CONFIG_GLOBAL:-}" ] || own=("$GIT_CONFIG_GLOBAL")
    for path in "${own[@]}"; do git config --file "$config" --add include.path "$path"; done
    # Each working tree and each repository, since submodules have their own.
    while IFS= read -r -d '' path; do
        git config --file "$config" --add safe.directory "$path"
    done < <(find "$(realpath -- "$workspace")" \( -name .git -o -name HEAD -path '*/.git/*' \) -printf '%h\0')
    export GIT_CONFIG_GLOBAL=$config
}

# cut_to_bytes COUNT PLACE: copies the lines of standard input that fit. PLACE has all of them.
cut_to_bytes() {
    LC_ALL=C place=$2 awk -v most="$1" '
        (bytes += length($0) + 1) <= most
        END { if (bytes > most) printf "\nThe rest is in %s.\n", ENVIRON["place"] }
    '
}

# Appends standard input to GitHub's summary, which is dropped whole if it exceeds 1 MiB.
# add_to_summary FILE: the file that has all of it.
add_to_summary() { cut_to_bytes 1000000 "\`$1\`" >>"$GITHUB_STEP_SUMMARY"; }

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
# A signal to the script is passed on, so that Trueline can hand in what it has, and is the result.
run_untrusted() {
    local token child stopped=0 result=0
    token=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
    ! on_github || echo "::stop-commands::$token"
    "$@" <&0 2>&1 &
    child=$!
    trap 'stopped=130; kill "$child" 2>/dev/null || true' INT
    trap 'stopped=143; kill "$child" 2>/dev/null || true' TERM
    wait "$child" || result=$?
    while kill -0 "$child" 2>/dev/null; do wait "$child" || true; done
    trap - INT TERM
    ! on_github || printf '\n::%s::\n' "$token"
    return $((stopped ? stopped : result))
}
