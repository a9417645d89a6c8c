#include "base/numbers.h"
#include "compiler/commands/command.h"
#include "compiler/commands/settings_flags.h"

static exit_status run_model(const invocation *call, const run_request *request,
                             written_outputs *outputs) {
    if (flag_given(call, "prepare"))
        return usage_error(call, "--prepare is for a package");
    settings chosen;
    exit_status status = settings_from_flags(call, WITH_MODEL_FLAGS, &chosen);
    if (status != STATUS_OK)
        return status;
    return status_of(
        compiler_run_model(call->context, call->operands.names[0], &chosen, request, outputs));
}

static exit_status run_package(const invocation *call, const run_request *request,
                               written_outputs *outputs) {
    static const flag model_flags[] = {MODEL_FLAGS};
    for (int i = 0; i < COUNT_OF(model_flags); i++)
        if (flag_given(call, model_flags[i].name))
            return usage_error(call,
                               "--%s is for a model; a package keeps what it was compiled with",
                               model_flags[i].name);
    package contents;
    if (!command_open_package(call, &contents))
        return STATUS_FAILED;
    bool ok = flag_given(call, "prepare")
                  ? compiler_prepare_samples(call->context, &contents, request, outputs)
                  : compiler_run_package(call->context, &contents, request, outputs);
    command_close_package(call, &contents);
    return status_of(ok);
}

static exit_status run_either(const invocation *call) {
    run_request request = {flag_values(call, "input"), flag_value(call, "output")};
    written_outputs outputs = {0};
    exit_status status = call->loaded || path_is_folder(call->operands.names[0])
                             ? run_package(call, &request, &outputs)
                             : run_model(call, &request, &outputs);
    if (status == STATUS_OK)
        command_give_outputs(call, &outputs);
    return status;
}

static const flag flags[] = {
    INPUT_FLAG,
    {.name = "output",
     .letter = 'o',
     .value = "OUT",
     .help = "the folder for output_0.npy, output_1.npy, ...",
     .required = true},
    {.name = "prepare", .help = "write the samples as a package gets them, and run nothing"},
    MODEL_FLAGS,
    {0}};

const command run_command = {
    .name = "run",
    .operands = "MODEL.onnx|DIR",
    .least_operands = 1,
    .most_operands = 1,
    .summary = "Run a model in floating point, or a package as its hardware would",
    .details = "A package gives the same bits as 'onnx2rtl sim', and needs no Verilator. It takes\n"
               "none of the flags that describe a model.\n\n"
               "  onnx2rtl run model.onnx --input cat.png -o float\n"
               "  onnx2rtl run package --input cat.png -o integer",
    .flags = flags,
    .activity = "running",
    .gives_arrays = true,
    .run = run_either};
