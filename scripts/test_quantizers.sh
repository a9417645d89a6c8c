#!/usr/bin/env bash
# Compiles models that Brevitas and qonnx make. They need PyTorch, so they get an environment of
# their own. Arguments go to pytest.
source "$(dirname "$0")/common.sh"

install_packages build
configure build
build build onnx2rtl
tools=build/quantizers
[[ -x $tools/bin/pip ]] || /usr/bin/python3 -m venv $tools
$tools/bin/pip install --quiet --disable-pip-version-check --requirement tests/quantizers/requirements.txt
$tools/bin/python -m pytest --quiet tests/quantizers "$@"
