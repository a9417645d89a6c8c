#!/usr/bin/env bash
# Builds a wheel that holds the program, the library and the libraries that they need.
# Usage: scripts/wheel.sh [FOLDER]. The default is build/wheel.
destination=$(realpath -m "${1:-$(dirname "$0")/../build/wheel}")
source "$(dirname "$0")/common.sh"

install_packages build
tools=$(mktemp -d)
trap 'rm -rf "$tools"' EXIT
/usr/bin/python3 -m venv "$tools"
export PATH="$tools/bin:$PATH"
pip install --quiet --disable-pip-version-check auditwheel==6.8.2 patchelf==0.19.3.0
pip wheel --quiet --disable-pip-version-check --no-deps --wheel-dir "$tools/plain" .
auditwheel repair --wheel-dir "$destination" "$tools"/plain/*.whl
