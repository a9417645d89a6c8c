#include "compiler/commands/command.h"
#include "compiler/commands/settings_flags.h"
#include "samples/arrays.h"

#include <limits.h>

static output_style style_of(const invocation *call) {
    return flag_given(call, "markdown") ? STYLE_MARKDOWN : STYLE_PLAIN;
}

static void print_model(const void *state, const placement_summary *summary) {
    const invocation *call = state;
    text out = {.pool = call->pool};
    coverage_print_model(&out, summary, style_of(call));
    command_print(call, &out);
}

static bool present(const invocation *call, const coverage_matrix *matrix) {
    text plain = {.pool = call->pool}, json = plain;
    coverage_print_json(&json, matrix);
    if (matrix->model_count > 1)
        coverage_print_matrix(&plain, matrix, style_of(call));
    command_report(call, &plain, &json);
    if (!flag_given(call, "html"))
        return true;
    text page = {.pool = call->pool};
    coverage_print_page(&page, matrix);
    return file_write(call->log, flag_value(call, "html"), page.bytes, page.length);
}

static exit_status cover_models(const invocation *call) {
    bool prints_nodes = call->operands.count == 1 && !flag_given(call, "json");
    coverage_request request = {.model_paths = call->operands,
                                .forbids_host = flag_given(call, "strict"),
                                .keeps_graphs = flag_given(call, "html"),
                                .placed = prints_nodes ? print_model : NULL,
                                .state = call};
    exit_status status = settings_from_flags(call, WITH_TARGET_FLAGS, &request.settings);
    if (status != STATUS_OK)
        return status;
    coverage_matrix matrix;
    bool ok = compiler_coverage(call->context, &request, &matrix);
    if (matrix.model_count > 0)
        ok &= present(call, &matrix);
    coverage_release(&matrix);
    return status_of(ok);
}

static exit_status list_operators(const invocation *call) {
    if (flag_given(call, "html"))
        return usage_error(call, "--html needs a model");
    text plain = {.pool = call->pool}, json = plain;
    coverage_print_operators_json(&json);
    coverage_print_operators(&plain, style_of(call));
    command_report(call, &plain, &json);
    return STATUS_OK;
}

static exit_status coverage(const invocation *call) {
    if (flag_given(call, "json") && flag_given(call, "markdown"))
        return usage_error(call, "give --json or --markdown, not both");
    if (flag_given(call, "html") && has_extension(flag_value(call, "html"), ".onnx"))
        return usage_error(call, "--html would overwrite '%s'; it takes the page's file name",
                           flag_value(call, "html"));
    return call->operands.count ? cover_models(call) : list_operators(call);
}

static const flag flags[] = {{.name = "json", .help = "print JSON instead of tables"},
                             {.name = "markdown", .help = "print the tables as Markdown"},
                             {.name = "html",
                              .value = "FILE",
                              .help = "also write a page with the graph, coloured by placement"},
                             {.name = "strict", .help = "fail if a node is on the host"},
                             TARGET_FLAGS,
                             MODEL_FLAGS,
                             {0}};

const command coverage_command = {
    .name = "coverage",
    .operands = "[MODEL.onnx]...",
    .most_operands = INT_MAX,
    .summary = "Show where each node of a model would run, and why",
    .details =
        "Several models give a matrix of operators by model; none gives the supported operators.\n"
        "The exit status is 1 if a node is unsupported.\n\n"
        "  onnx2rtl coverage model.onnx --html coverage.html",
    .flags = flags,
    .run = coverage};
