# shellcheck shell=bash
# Shared by the scripts in this folder. Sourcing it moves to the repository's root.

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit

build_packages=(
    build-essential cmake ninja-build pkg-config gnuplot-nox
    libdeflate-dev libcsv-dev libhwloc-dev libjson-c-dev liblapacke-dev libopenblas-dev libsqlite3-dev
    libunistring-dev libxxhash-dev libyajl-dev libyaml-dev libzip-dev ocl-icd-opencl-dev
)
# shellcheck disable=SC2034 # For the scripts that source this.
test_packages=(
    cmark-gfm git libbenchmark-dev libcriterion-dev libdlpack-dev pocl-opencl-icd sqlite3
    libopenmpi-dev openmpi-bin python3-dev python3-numpy python3-pytest python3-pytest-xdist
    python3-scipy
)
# One version, since others format differently.
# shellcheck disable=SC2034
lint_packages=(clang-format-14 clang-tidy-14 libomp-14-dev shellcheck)

say() { printf '\n== %s (%s)\n' "$*" "$(date +%T)" >&2; }

as_root() {
    if [ "$(id -u)" -eq 0 ]; then
        "$@"
    elif command -v sudo >/dev/null; then
        sudo "$@"
    else
        echo "This needs root, and sudo is missing. As root, run: $*" >&2
        return 1
    fi
}

apt_get() {
    as_root env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=600 "$@"
}

# Installs those of the named Debian packages that are missing.
install_packages() {
    if ! command -v apt-get >/dev/null; then
        echo "Without apt nothing is installed. These packages, or their like, are needed: $*" >&2
        return
    fi
    local package missing=()
    for package; do
        dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null | grep -qx installed ||
            missing+=("$package")
    done
    [ ${#missing[@]} -gt 0 ] || return 0
    say "Installing ${missing[*]}"
    apt_get update || echo "Some package lists could not be updated; trying those at hand." >&2
    apt_get install -y --no-install-recommends "${missing[@]}" >/dev/null
}

# configure FOLDER [CMAKE-OPTION...]: a folder that is already configured keeps its generator.
configure() {
    local folder=$1 generator=(-G Ninja)
    shift
    [ ! -f "$folder/CMakeCache.txt" ] || generator=()
    cmake -S . -B "$folder" "${generator[@]}" "$@" | sed -n 's/^-- \(Back end\)/\1/p' >&2
}

# build FOLDER [CMAKE-OPTION...]
build() {
    install_packages "${build_packages[@]}"
    say "Building in $1"
    configure "$@"
    if [ -t 1 ]; then
        cmake --build "$1" --parallel "$(nproc)"
    else
        cmake --build "$1" --parallel "$(nproc)" | sed '/^\[[0-9/% ]*\] /d' >&2
    fi
}

# run_ctest FOLDER [CTEST-OPTION...]: also shows what was skipped, which ctest alone would hide.
run_ctest() {
    local folder=$1
    shift
    CRITERION_VERBOSITY_LEVEL=1 CRITERION_JOBS=1 \
        ctest --test-dir "$folder" --parallel "$(nproc)" --output-on-failure --no-tests=error "$@"
    grep -ah -e SKIP -e Synthesis "$folder/Testing/Temporary/LastTest.log" | sort | uniq -c || true
}

# Runs the interpreter that Debian's packages serve.
system_python() {
    if command -v apt-get >/dev/null; then
        /usr/bin/python3 "$@"
    else
        python3 "$@"
    fi
}

# run_pytest FOLDER [PYTEST-OPTION...]
run_pytest() {
    local folder=$1
    shift
    TRUELINE_BUILD_DIR=$folder system_python -m pytest -q --numprocesses "$(nproc)" "$@"
}
