#include "compiler/commands/command.h"
#include "compiler/commands/settings_flags.h"

static exit_status run(const invocation *call) {
    targets_request request = {.name = call->operands.count ? call->operands.names[0] : NULL};
    if (!flag_precision(call, "precision", &request.activation_bits))
        return STATUS_USAGE;
    target_list list;
    if (!compiler_targets(call->context, &request, &list))
        return STATUS_FAILED;
    text out = {.pool = call->pool}, json = out;
    targets_print_json(&json, &list);
    if (request.name)
        targets_print_file(&out, &list.items[0]);
    else
        targets_print_table(&out, &list);
    command_report(call, &out, &json);
    return STATUS_OK;
}

static const flag flags[] = {
    {.name = "precision", .value = "int16|int8", .help = "of the cores shown (default int16)"},
    {.name = "json", .help = "print JSON"},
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
