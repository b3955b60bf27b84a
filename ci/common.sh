# shellcheck shell=bash
# Shared by the scripts in this folder. Sourcing it moves to the repository's root.

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit

# The command itself needs the first list, and its back ends and plots the rest.
command_packages=(
    build-essential cmake ninja-build pkg-config libdeflate-dev libcsv-dev libexpat1-dev libhwloc-dev
    libjson-c-dev libsqlite3-dev libunistring-dev libxxhash-dev libyajl-dev libyaml-dev libzip-dev
    libdw-dev libiberty-dev
)
build_packages=("${command_packages[@]}" gnuplot-nox liblapacke-dev libopenblas-dev ocl-icd-opencl-dev)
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

# Installs those of the named programs that are not on PATH. Debian 12 has glab among its backports.
install_programs() {
    local program missing=()
    for program; do command -v "$program" >/dev/null || missing+=("$program"); done
    [ ${#missing[@]} -gt 0 ] || return 0
    if [[ " ${missing[*]} " = *" glab "* ]] && grep -qsx VERSION_CODENAME=bookworm /etc/os-release &&
        ! grep -qrs '^[^#]*bookworm-backports' /etc/apt/sources.list /etc/apt/sources.list.d; then
        echo 'deb http://deb.debian.org/debian bookworm-backports main' |
            as_root tee /etc/apt/sources.list.d/bookworm-backports.list >/dev/null
    fi
    install_packages "${missing[@]}"
}

# configure FOLDER [CMAKE-OPTION...]: a folder that is already configured keeps its generator.
configure() {
    local folder=$1 generator=(-G Ninja)
    shift
    [ ! -f "$folder/CMakeCache.txt" ] || generator=()
    cmake -S . -B "$folder" "${generator[@]}" "$@" | sed -n 's/^-- \(Back end\)/\1/p' >&2
}

# compile FOLDER [CMAKE-BUILD-OPTION...]
compile() {
    if [ -t 1 ]; then
        cmake --build "$@" --parallel "$(nproc)"
    else
        cmake --build "$@" --parallel "$(nproc)" | sed '/^\[[0-9/% ]*\] /d' >&2
    fi
}

# build FOLDER [CMAKE-OPTION...]
build() {
    install_packages "${build_packages[@]}"
    say "Building in $1"
    configure "$@"
    compile "$1"
}

# Prints the name and path of each library that the files load. It leaves out those that must come
# from the machine that runs them, whose GPU drivers need its own versions.
needed_libraries() {
    ldd "$@" | awk '$2 == "=>" { print $1, $3 }' | sort -u |
        grep -Ev '^(ld-linux.*|libc|libm|libdl|libpthread|librt|libgcc_s|linux-vdso)\.so'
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
