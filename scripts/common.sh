# shellcheck shell=bash
# Set-up steps that the other scripts source. Each does nothing when its work is already done.

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

fail() {
    echo "error: $*" >&2
    exit 1
}

as_root() {
    if ((EUID == 0)); then
        "$@"
    elif command -v sudo >/dev/null; then
        sudo "$@"
    else
        fail "sudo is not installed. Run this as root, then try again: $*"
    fi
}

# Installs what is missing from the named lists in scripts/packages.
install_packages() {
    command -v dpkg-query >/dev/null ||
        fail "this script needs Debian. Elsewhere, install what scripts/packages lists and use CMake."
    local list package missing=()
    for list in "$@"; do
        while read -r package; do
            [[ $(dpkg-query -W -f '${db:Status-Abbrev}' "$package" 2>/dev/null) == ?i* ]] ||
                missing+=("$package")
        done < <(grep '^[a-z0-9]' "scripts/packages/$list.txt")
    done
    ((${#missing[@]})) || return 0
    echo "Installing ${missing[*]}"
    as_root apt-get update -qq
    as_root env DEBIAN_FRONTEND=noninteractive \
        apt-get install -qq -y --no-install-recommends "${missing[@]}" >/dev/null
}

# Passes its arguments to pip in .venv, which then comes first on the PATH.
install_python() {
    [[ -x .venv/bin/pip ]] || /usr/bin/python3 -m venv .venv
    .venv/bin/python -m pip install --quiet --disable-pip-version-check \
        --constraint scripts/requirements.txt "$@"
    export PATH="$PWD/.venv/bin:$PATH"
}

install_open_tools() {
    install_packages ice40 ecp5
    install_python --requirement scripts/open_tools.txt
}

# configure FOLDER [CMAKE_OPTION...]. A folder that exists keeps the generator that it has.
configure() {
    CMAKE_GENERATOR=Ninja cmake -S . -B "$@" >/dev/null
}

# build FOLDER [TARGET]
build() {
    cmake --build "$1" --parallel "$(nproc)" --target "${2:-all}"
}

# run_tests FOLDER [PYTEST_ARGUMENT...]: the unit and end-to-end tests of one build, and their tally.
run_tests() {
    local folder=$PWD/$1 status=0
    shift
    rm -f "$folder"/{unit,e2e}.xml
    ctest --test-dir "$folder" --parallel "$(nproc)" --output-on-failure --no-tests=error \
        --output-junit "$folder/unit.xml" || status=1
    ONNX2RTL=$folder/onnx2rtl python -m pytest --quiet --numprocesses "$(nproc)" --dist worksteal \
        --junitxml "$folder/e2e.xml" "$@" || status=1
    python scripts/tally.py "$folder"/{unit,e2e}.xml && return $status
}
