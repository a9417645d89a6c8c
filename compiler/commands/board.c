#include "compiler/commands/command.h"

enum { USUAL_PATIENCE_SECONDS = 60 };

static exit_status run(const invocation *call) {
    int64_t patience = USUAL_PATIENCE_SECONDS;
    if (!flag_integer(call, "timeout", 1, 1000000, &patience))
        return STATUS_USAGE;
    if (flag_given(call, "input") != flag_given(call, "output") && !call->keeps_outputs)
        return usage_error(call, "give both of --input and -o, or neither for the self-test alone");
    const board_request request = {.run = {flag_values(call, "input"), flag_value(call, "output")},
                                   .port = flag_value(call, "port"),
                                   .firmware_path = flag_value(call, "firmware"),
                                   .patience_seconds = (double)patience};
    package contents;
    if (!command_open_package(call, &contents))
        return STATUS_FAILED;
    board_result result;
    const bool ok = compiler_board(call->context, &contents, &request, &result);
    if (ok) {
        text out = {.pool = call->pool};
        call->result->json = board_report_json(call->pool, &result.summary);
        board_report_print(&out, &result.summary);
        command_print(call, &out);
        command_give_outputs(call, &result.outputs);
    }
    command_close_package(call, &contents);
    return status_of(ok);
}

static const flag flags[] = {{.name = "port",
                              .value = "DEVICE",
                              .help = "the board's serial port, such as /dev/ttyUSB0",
                              .required = true},
                             {.name = "firmware",
                              .value = "FILE",
                              .help = "send this first; a tiled core needs it once after power-up"},
                             INPUT_FLAG,
                             {.name = "output",
                              .letter = 'o',
                              .value = "OUT",
                              .help = "the folder for outputs and board.json"},
                             {.name = "timeout",
                              .value = "SECONDS",
                              .help = "the longest silence to wait through (default 60)"},
                             {0}};

const command board_command = {
    .name = "board",
    .operands = "DIR",
    .least_operands = 1,
    .most_operands = 1,
    .summary = "Run the self-test and samples on a board, over its serial port",
    .details =
        "The board needs what 'onnx2rtl bitstream' made. Every result is checked against the\n"
        "integer model.\n\n"
        "  onnx2rtl board package --port /dev/ttyUSB0 --firmware build/firmware.bin\n"
        "  onnx2rtl board package --port /dev/ttyUSB0 --input cat.png -o result",
    .flags = flags,
    .activity = "running",
    .gives_arrays = true,
    .run = run};
