#!/usr/bin/env bash
# Runs the tests on a build with AddressSanitizer and UndefinedBehaviorSanitizer.
source "$(dirname "$0")/common.sh"

install_packages build test
install_python --requirement scripts/requirements.txt
configure build-sanitize -DONNX2RTL_SANITIZE=ON
build build-sanitize
# Python cannot load a library that was built with the sanitizers.
run_tests build-sanitize -m 'not no_sanitizer' --ignore tests/e2e/test_python.py "$@"
