#!/usr/bin/env bash
# Tests the Python package with PyTorch, Dask, Jupyter and ONNX's backend tests, and installs it in
# each way. That needs an environment of its own. Arguments go to pytest.
source "$(dirname "$0")/common.sh"

install_packages build python
configure build
build build onnx2rtl
build build libonnx2rtl
tools=build/python
[[ -x $tools/bin/pip ]] || /usr/bin/python3 -m venv $tools
$tools/bin/pip install --quiet --disable-pip-version-check \
    --constraint scripts/requirements.txt --requirement tests/python/requirements.txt
$tools/bin/python -m pytest --quiet tests/python "$@"
