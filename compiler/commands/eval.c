#include "compiler/commands/command.h"

#include <math.h>

static bool present(const invocation *call, const evaluation *result, double least_db) {
    text plain = {.pool = call->pool}, json = plain;
    evaluation_print_json(&json, result);
    evaluation_print(&plain, result);
    command_report(call, &plain, &json);
    if (!result->errors.has_headline && flag_given(call, "min-sqnr"))
        return diag_error(call->log,
                          "--min-sqnr has no figure to check: no output is real-valued and of "
                          "fixed shape, and %s",
                          result->why_no_layers);
    return result->errors.headline_db >= least_db ||
           diag_error(call->log, "the signal-to-noise ratio is %.2f dB, below --min-sqnr %g",
                      result->errors.headline_db, least_db);
}

static exit_status evaluate(const invocation *call) {
    int64_t class_axis = 0;
    double least_db = -INFINITY;
    if (!flag_integer(call, "class-axis", 0, RT_MAX_RANK - 1, &class_axis) ||
        !flag_real(call, "min-sqnr", &least_db))
        return STATUS_USAGE;
    eval_request request = {.model_path = flag_value(call, "model"),
                            .samples = flag_values(call, "input"),
                            .labels_path = flag_value(call, "labels"),
                            .has_class_axis = flag_given(call, "class-axis"),
                            .class_axis = (int)class_axis};
    package contents;
    if (!command_open_package(call, &contents))
        return STATUS_FAILED;
    evaluation result;
    bool ok = compiler_eval(call->context, &contents, &request, &result) &&
              present(call, &result, least_db);
    command_close_package(call, &contents);
    return status_of(ok);
}

static const flag flags[] = {
    {.name = "model",
     .value = "MODEL.onnx",
     .help = "the model that the package was compiled from",
     .required = true},
    {.name = "input",
     .value = "[NAME=]PATH",
     .help = "samples: arrays, images or a folder of them",
     .repeats = true},
    {.name = "labels",
     .value = "FILE",
     .help = "the right class of each sample or pixel: an array, or text"},
    {.name = "class-axis", .value = "N", .help = "the axis of the outputs that counts classes"},
    {.name = "min-sqnr", .value = "DB", .help = "exit 1 if the signal-to-noise ratio is lower"},
    {.name = "json", .help = "print JSON"},
    {0}};

const command eval_command = {
    .name = "eval",
    .operands = "DIR",
    .least_operands = 1,
    .most_operands = 1,
    .summary = "Measure the accuracy that a package has lost, by output and by layer",
    .details = "Use other samples than those of calibration.\n\n"
               "  onnx2rtl eval package --model model.onnx --input test.npy --labels labels.npy",
    .flags = flags,
    .activity = "evaluating",
    .run = evaluate};
