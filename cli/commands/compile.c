#include "cli/console.h"
#include "cli/settings_flags.h"

static exit_status compile(const invocation *call) {
    compile_request request = {.model_path = call->operands.names[0],
                               .output = flag_value(call, "output"),
                               .dumped_stage = flag_value(call, "dump")};
    if (!flag_choice(call, "dump", compiler_dumped_stages(call->pool), &(int){0}))
        return STATUS_USAGE;
    exit_status status = settings_from_flags(call, WITH_COMPILE_FLAGS, &request.settings);
    if (status != STATUS_OK)
        return status;
    console screen = {.call = call, .activity = "compiling"};
    compiler_context context = console_context(&screen);
    compiled_model compiled;
    if (!compiler_compile(&context, &request, &compiled))
        return STATUS_FAILED;
    text out = {.pool = call->pool};
    report_print_summary(&out, &compiled, request.output);
    console_print(&out);
    return STATUS_OK;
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
