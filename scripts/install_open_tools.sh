#!/usr/bin/env bash
# Installs the open tools that `onnx2rtl bitstream` uses for ulx3s and icebreaker, and the loader.
# Those from PyPI go into .venv.
source "$(dirname "$0")/common.sh"

install_open_tools
echo "Installed. In each new shell: source $PWD/.venv/bin/activate"
