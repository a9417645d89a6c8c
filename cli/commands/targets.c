#include "cli/console.h"
#include "cli/settings_flags.h"

static exit_status run(const invocation *call) {
    targets_request request = {.name = call->operands.count ? call->operands.names[0] : NULL};
    if (!flag_precision(call, "precision", &request.activation_bits))
        return STATUS_USAGE;
    target_list list;
    if (!compiler_targets(&(compiler_context){.pool = call->pool, .log = call->log}, &request,
                          &list))
        return STATUS_FAILED;
    text out = {.pool = call->pool};
    if (request.name)
        targets_print_file(&out, &list.items[0]);
    else
        targets_print_table(&out, &list);
    console_print(&out);
    return STATUS_OK;
}

static const flag flags[] = {
    {.name = "precision", .value = "int16|int8", .help = "of the cores shown (default int16)"},
    {0},
};

const command targets_command = {
    .name = "targets",
    .operands = "[TARGET]",
    .most_operands = 1,
    .summary = "List the built-in targets, or show one target's core in full",
    .details = "TARGET is a built-in name or a YAML file.",
    .flags = flags,
    .run = run,
};
