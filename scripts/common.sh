# shellcheck shell=bash
# What the other scripts share. Source it; it moves to the top of the checkout.

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

# Tools and builds stay outside the checkout, so that a fresh clone finds them again.
BUILD_CACHE=${XDG_CACHE_HOME:-$HOME/.cache}/bottega-build
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$BUILD_CACHE/target}
PATH=$PATH:$HOME/.cargo/bin
# shellcheck disable=SC2034
NEWEST_SDK=2.25.0

say() {
    if [[ -t 2 ]]; then printf '\n\033[1m%s\033[0m\n' "$*"; else printf '\n%s\n' "$*"; fi >&2
}

fail() {
    printf 'error: %s\n' "$*" >&2
    exit 1
}

has() {
    command -v "$1" >/dev/null
}

as_root() {
    if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# Installs each package whose test fails. Takes pairs of a Debian package and a test.
need() {
    local missing=()
    while (($#)); do
        eval "$2" >/dev/null 2>&1 || missing+=("$1")
        shift 2
    done
    ((${#missing[@]})) || return 0
    has apt-get || fail "install what Debian calls ${missing[*]}, then run this again"
    say "Installing ${missing[*]}"
    as_root apt-get update -qq
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# What it takes to build Bottega and to run a sandbox.
need_basics() {
    need build-essential 'has cc' ca-certificates 'test -d /etc/ssl/certs' curl 'has curl' git 'has git' \
        bubblewrap 'has bwrap' python3-venv '/usr/bin/python3 -c "import ensurepip"'
    if ! has cargo; then
        say "Installing Rust with rustup"
        curl --proto '=https' -sSf https://sh.rustup.rs | sh -s -- -y --no-modify-path
    fi
}

# One package at a time, as `cargo install` does, so that neither gets the other's features.
build_release() {
    cargo build --release --locked --package bottega
    cargo build --release --locked --package bottega-docs
}

# Prints the folder of a Python environment that has these pip arguments installed.
python_environment() {
    local folder
    folder=$BUILD_CACHE/python/$({ /usr/bin/python3 -V; echo "$@"; cat tests/requirements*.txt; } | sha256sum | cut -c1-16)
    if [[ ! -e $folder/complete ]]; then
        say "Installing Python packages: $*"
        /usr/bin/python3 -m venv --clear "$folder" >&2 &&
            "$folder/bin/pip" install --quiet --disable-pip-version-check "$@" >&2 &&
            touch "$folder/complete" || return
    fi
    echo "$folder"
}

# Prints the path of a program from conda-forge. Takes its name, its package and the package's folder.
from_conda_forge() {
    local folder=$BUILD_CACHE/$3
    if [[ ! -x $folder/bin/$1 ]]; then
        has micromamba || fail "install $2, or micromamba, then run this again"
        say "Installing $2 from conda-forge"
        micromamba create --quiet --yes --prefix "$folder" --channel conda-forge "$2" >&2 || return
    fi
    echo "$folder/bin/$1"
}

# Prints the path of Node 22 or later, which the `skills` installer needs and Debian 12 lacks.
newer_node() {
    if (($(node -p 'parseInt(process.versions.node)') >= 22)); then
        command -v node
    else
        from_conda_forge node nodejs=22 node-22
    fi
}

# The database and the S3 server that tests of several nodes start.
need_shared_stores() {
    need postgresql 'compgen -G "/usr/lib/postgresql/*/bin/initdb" || has initdb'
    SEAWEEDFS=$(command -v weed || from_conda_forge weed seaweedfs seaweedfs)
    export SEAWEEDFS
}

need_typescript_packages() {
    need nodejs 'test -x /usr/bin/node' npm 'has npm'
    if [[ ! tests/typescript/node_modules/.package-lock.json -nt tests/typescript/package-lock.json ]]; then
        say "Installing the TypeScript SDK and its tools"
        npm ci --silent --no-audit --no-fund --prefix tests/typescript
    fi
}
