#!/usr/bin/env bash
# Runs every formatter check and linter, or only the named ones: scripts/lint.sh format python
source "$(dirname "$0")/common.sh"

# Runs a command on the project's files that match a pattern, a few files to a process.
each_file() {
    git ls-files -z --cached --others --exclude-standard | grep -zE "$1" |
        xargs -0 -r -n "${FILES_AT_ONCE:-1000}" -P "$(nproc)" "${@:2}"
}

lint_format() {
    each_file '\.(c|h|cpp|hpp)$' clang-format --dry-run --Werror
}

# The examples include the headers of packages.
lint_tidy() {
    configure build && build build onnx2rtl || return
    local name includes=("--extra-arg=-I$PWD/compiler")
    for name in first second model; do
        build/onnx2rtl compile examples/fashion_cnn/model.onnx --name $name -o build/lint/$name \
            &>/dev/null || return
        includes+=("--extra-arg=-I$PWD/build/lint/$name/driver")
    done
    FILES_AT_ONCE=4 each_file '\.c$' clang-tidy --quiet -p build "${includes[@]}" 2>&1 |
        sed '/^[0-9]* warnings\? generated\.$/d'
}

# The RTL as users get it: with the parameters of each target, at each precision.
lint_verilog() {
    configure build && build build onnx2rtl || return
    local target module example precision package=build/lint/package
    mkdir -p build/lint
    for target in hw/targets/*.yaml tests/e2e/targets/*.yaml; do
        example=fashion_cnn
        grep -q '^architecture: stream' "$target" && example=fashion_stream
        for precision in int16 int8; do
            build/onnx2rtl compile examples/$example/model.onnx -o $package --target "$target" \
                --precision $precision >build/lint/log 2>&1 || { cat build/lint/log && return 1; }
            (cd $package/rtl && verilator --lint-only -Wall -f files.f) ||
                { echo "in $target at $precision" && return 1; }
        done
    done
    for module in hw/rtl/serial/*.v; do
        verilator --lint-only -Wall -Ihw/rtl/common -Ihw/rtl/serial "$module" || return
    done
}

lint_includes() {
    python scripts/check_includes.py
}

lint_python() {
    ruff format --check --quiet && ruff check --quiet
}

lint_types() {
    each_file '^(bench|codegen|examples|python|runtime|scripts)/.*\.py$' mypy
}

lint_shell() {
    each_file '(\.sh|^\.ci/run)$' shellcheck --external-sources --source-path=SCRIPTDIR
}

install_packages build lint
install_python --requirement scripts/requirements.txt
(($#)) || set -- format includes python types shell verilog tidy
failed=()
for check in "$@"; do
    echo "lint: $check"
    "lint_$check" || failed+=("$check")
done
((${#failed[@]} == 0)) || fail "lint failed: ${failed[*]}"
