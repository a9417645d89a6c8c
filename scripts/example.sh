#!/usr/bin/env bash
# Installs what is missing, builds onnx2rtl, then compiles and simulates an example.
# Usage: scripts/example.sh [EXAMPLE [COMPILE_FLAG...]]. The default is fashion_cnn.
source "$(dirname "$0")/common.sh"

example=${1:-fashion_cnn}
[[ -f examples/$example/run.py ]] ||
    fail "there is no example '$example'. Choose from: $(dirname examples/*/run.py | cut -d/ -f2 | xargs)"

install_packages build
[[ $example != fashion_stream ]] || install_packages ice40
[[ $example != fashion_ulx3s ]] || install_open_tools
install_python numpy pillow
if [[ -f examples/$example/requirements.txt ]]; then
    install_python --requirement "examples/$example/requirements.txt"
fi
configure build
build build onnx2rtl
PYTHONPATH=examples python -m "$example.run" "build/examples/$example" "${@:2}"
