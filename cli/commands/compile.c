// onnx2rtl compile: the whole pipeline.
#include "base/numbers.h"
#include "compiler/stages/compilation.h"
#include "ir/graph/print.h"
#include "ir/layers/print.h"
#include "report/package.h"

#include <inttypes.h>
#include <string.h>

static void dump_model(text *out, const compilation *job) {
    graph_print(out, job->model->graph);
}

static void dump_partition(text *out, const compilation *job) {
    graph_print(out, job->parts.host);
    program_print(out, job->parts.program);
}

static void dump_scales(text *out, const compilation *job) {
    const layer_program *program = job->parts.program;
    for (int i = 0; i < program->buffer_count; i++)
        text_line(out, "buffer %d '%s': scale %.9g, zero point %d", i, program->buffers[i].name,
                  program->buffers[i].scale, (int)program->buffers[i].zero_point);
}

static void dump_schedule(text *out, const compilation *job) {
    const layer_program *program = job->parts.program;
    for (int i = 0; i < program->layer_count; i++)
        text_line(out, "layer %d '%s': %s; about %" PRId64 " cycles", i, program->layers[i].name,
                  job->plan.layers[i].tiling, job->plan.layers[i].estimated_cycles);
}

static const struct {
    const char *name;
    bool (*run)(compilation *job);
    void (*dump)(text *out, const compilation *job);
} stages[] = {
    {"target", stage_target, NULL},
    {"import", stage_import, dump_model},
    {"partition", stage_partition, dump_partition},
    {"custom", stage_custom, NULL},
    {"quantize", stage_quantize, dump_scales},
    {"schedule", stage_schedule, dump_schedule},
    {"analyse", stage_analyse, NULL},
};

static bool run_stages(compilation *job, const char *dumped) {
    for (int i = 0; i < COUNT_OF(stages); i++) {
        if (!stages[i].run(job))
            return false;
        if (dumped && strcmp(dumped, stages[i].name) == 0) {
            text out = {.pool = job->pool};
            stages[i].dump(&out, job);
            print_lines(job->pool, text_string(&out));
        }
    }
    return true;
}

static bool check_dump_flag(const invocation *call) {
    const char *choices[COUNT_OF(stages) + 1] = {0};
    for (int i = 0, count = 0; i < COUNT_OF(stages); i++)
        if (stages[i].dump)
            choices[count++] = stages[i].name;
    return flag_choice(call, "dump", choices, &(int){0});
}

static bool choose_name(compilation *job) {
    const char *name = job->settings.name;
    if (name)
        return package_name_is_valid(name) ||
               diag_error(job->log,
                          "the name '%s' cannot prefix C symbols: use up to 48 letters, digits and "
                          "underscores, a letter first, and no name of the driver's own; try '%s'",
                          name, package_name_from(job->pool, name));
    const char *file = path_name(job->pool, job->model_path);
    const char *dot = strrchr(file, '.');
    const char *stem = dot ? arena_format(job->pool, "%.*s", (int)(dot - file), file) : file;
    job->settings.name = package_name_from(job->pool, stem);
    return true;
}

static exit_status compile(const invocation *call) {
    compilation job = {.pool = call->pool, .log = call->log, .model_path = call->operands.names[0]};
    if (!check_dump_flag(call))
        return STATUS_USAGE;
    exit_status status = settings_from_flags(call, WITH_COMPILE_FLAGS, &job.settings);
    if (status != STATUS_OK)
        return status;
    const char *folder = flag_value(call, "output");
    staged_folder out = {0};
    bool ok = choose_name(&job) && staged_begin(&out, job.pool, job.log, folder, "package") &&
              run_stages(&job, flag_value(call, "dump")) && compilation_write(&job, &out) &&
              staged_commit(&out);
    if (ok)
        report_print_summary(&job, folder);
    staged_discard(&out);
    compilation_close(&job);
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
