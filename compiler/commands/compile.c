#include "compiler/commands/command.h"
#include "compiler/commands/settings_flags.h"

static exit_status compile(const invocation *call) {
    compile_request request = {.model_path = call->operands.names[0],
                               .output = flag_value(call, "output"),
                               .dumped_stage = flag_value(call, "dump")};
    if (!flag_choice(call, "dump", compiler_dumped_stages(call->pool), &(int){0}))
        return STATUS_USAGE;
    exit_status status = settings_from_flags(call, WITH_COMPILE_FLAGS, &request.settings);
    if (status != STATUS_OK)
        return status;
    compiled_model compiled;
    if (!compiler_compile(call->context, &request, &compiled))
        return STATUS_FAILED;
    text out = {.pool = call->pool};
    report_print_summary(&out, &compiled, request.output);
    command_print(call, &out);
    file_bytes report = {0};
    bool ok = file_read(call->pool, call->log, path_join(call->pool, request.output, "report.json"),
                        INT32_MAX, &report);
    call->result->json = report.bytes;
    return status_of(ok);
}

static const flag flags[] = {{.name = "output",
                              .letter = 'o',
                              .value = "DIR",
                              .help = "the folder for the package",
                              .required = true},
                             COMPILE_FLAGS,
                             TARGET_FLAGS,
                             MODEL_FLAGS,
                             {.name = "dump",
                              .value = "STAGE",
                              .help = "print the IR after import, partition, quantize or schedule"},
                             {0}};

const command compile_command = {
    .name = "compile",
    .operands = "MODEL.onnx",
    .least_operands = 1,
    .most_operands = 1,
    .summary = "Compile a model to a package: Verilog, a C driver and a report",
    .details =
        "Calibration samples should be a few dozen inputs like those that the model will see.\n"
        "Without them, scales come from noise and accuracy is unknown.\n\n"
        "  onnx2rtl compile model.onnx --calib photos/ --target pynq-z2 -o package",
    .flags = flags,
    .run = compile};
