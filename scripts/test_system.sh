#!/usr/bin/env bash
# The slow tests of the hardware, in tests/system. Their tools get an environment of their own.
# Arguments go to pytest.
source "$(dirname "$0")/common.sh"

install_packages build system ice40 ecp5
configure build
build build onnx2rtl
tools=build/system
[[ -x $tools/bin/pip ]] || /usr/bin/python3 -m venv $tools
$tools/bin/pip install --quiet --disable-pip-version-check \
    --constraint scripts/requirements.txt --requirement tests/system/requirements.txt \
    --requirement scripts/open_tools.txt
export PATH="$PWD/$tools/bin:$PATH"
python -m pytest --quiet --override-ini testpaths=tests/system "$@"
