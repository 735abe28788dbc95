# shellcheck shell=bash
# Shared by the scripts in .ci/: installs programs that are missing, and stops what was started.

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
TOOLS=${GRAPH_TOOLS:-$ROOT/target/tools}
mkdir -p "$TOOLS"
cd "$ROOT" || exit

as_root() {
    if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

# need_apt PROGRAM PACKAGE...: installs the Debian packages unless PROGRAM is on PATH.
need_apt() {
    command -v "$1" >/dev/null && return
    as_root apt-get -o DPkg::Lock::Timeout=300 update -qq
    as_root env DEBIAN_FRONTEND=noninteractive \
        apt-get -o DPkg::Lock::Timeout=300 install -qq --no-install-recommends "${@:2}" >/dev/null
}

# need_conda NAME SPEC...: makes the conda-forge environment $TOOLS/NAME.
need_conda() {
    [ -d "$TOOLS/$1/conda-meta" ] && return
    if ! command -v micromamba >/dev/null; then
        echo "micromamba is needed to install ${*:2}; put it on PATH" >&2
        return 1
    fi
    micromamba create -q -y -p "$TOOLS/$1" -c conda-forge "${@:2}"
}

# need_pip NAME REQUIREMENT...: installs into the virtual environment $TOOLS/NAME.
need_pip() {
    [ -d "$TOOLS/$1" ] || python3 -m venv "$TOOLS/$1"
    "$TOOLS/$1/bin/pip" install -q --disable-pip-version-check "${@:2}"
}

# lint_python FOLDER [MYPY OPTION...]
lint_python() {
    local bin=$TOOLS/python-lint/bin
    need_pip python-lint 'mypy~=2.5.0' 'ruff~=0.17.8'
    "$bin/ruff" check --no-cache --line-length 100 "$1"
    "$bin/ruff" format --no-cache --line-length 100 --check "$1"
    "$bin/mypy" --strict --cache-dir "$TOOLS/mypy-cache" "$@"
}

# run_tests NAME [ARGUMENT...]: runs one test program. The whole workspace is named so that every
# script shares the build of `cargo test --workspace`.
run_tests() {
    cargo test --workspace --test "$1" -- "${@:2}"
}

# test_program NAME: builds it in the same way, and prints its path.
test_program() {
    cargo test --workspace --test "$1" --no-run --message-format json-render-diagnostics |
        sed -n 's|.*"executable":"\([^"]*/deps/[^"]*\)".*|\1|p'
}

free_port() {
    python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])'
}

# wait_for SECONDS COMMAND...: repeats the command until it succeeds.
wait_for() {
    local deadline=$((SECONDS + $1))
    until "${@:2}" >/dev/null 2>&1; do
        if ((SECONDS > deadline)); then
            echo "gave up waiting for: ${*:2}" >&2
            return 1
        fi
        sleep 0.2
    done
}

# on_exit COMMAND: runs it when the script ends, latest first.
CLEANUP=:
on_exit() {
    CLEANUP="$1 || true; $CLEANUP"
    trap 'eval "$CLEANUP"' EXIT
}
