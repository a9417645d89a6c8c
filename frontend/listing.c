// The operator table, for people.
#include "frontend/listing.h"

#include "frontend/limits.h"
#include "frontend/names.h"
#include "frontend/operators.h"

#include <ctype.h>

static void print_rule(text *out, const attribute_rule *rule) {
    text_print(out, "%s%s", out->length ? ", " : "", rule->name);
    for (const attribute_choice *choice = rule->choices; choice && choice->word; choice++)
        text_print(out, "%s%s", choice == rule->choices ? " = " : " / ", choice->word);
    if (rule->fixed)
        text_print(out, " = %g", rule->fallback);
    if (rule->since && rule->until)
        text_print(out, " (from %d to %d)", rule->since, rule->until);
    else if (rule->since)
        text_print(out, " (from %d)", rule->since);
    else if (rule->until)
        text_print(out, " (to %d)", rule->until);
}

static supported_operator describe_row(arena *pool, const operator_domain *table,
                                       const onnx_operator *row) {
    text attributes = {.pool = pool};
    for (const attribute_rule *rule = row->rules; rule && rule->name; rule++)
        print_rule(&attributes, rule);
    return (supported_operator){row->name,
                                table->names[0],
                                row->since,
                                row->until ? row->until : NEWEST_OPSET,
                                text_string(&attributes),
                                or_empty(row->limits)};
}

supported_operator *frontend_operators(arena *pool, int *count) {
    supported_operator *list = NULL;
    *count = 0;
    for (const operator_domain *const *table = operator_domains; *table; table++)
        for (int i = 0; i < (*table)->row_count; i++)
            *ARENA_PUSH(pool, list, *count) = describe_row(pool, *table, &(*table)->rows[i]);
    return list;
}

static void print_left_out(text *out, const operator_domain *table) {
    if (table->left_out_count)
        text_print(
            out,
            "\nThese are refused by name:\n\n| Operators | Why, and what to do |\n|---|---|\n");
    for (int i = 0; i < table->left_out_count; i++) {
        const left_out_operator *entry = &table->left_out[i];
        text_print(out, "| ");
        for (const char *letter = entry->names ? entry->names : "All"; *letter; letter++)
            text_print(out, "%s%c", *letter == ' ' ? "," : "", *letter);
        text_print(out, " | %c%s. |\n", toupper(*entry->reason), entry->reason + 1);
    }
}

static void print_rows(text *out, const operator_domain *table, bool has_opsets) {
    text_print(out, "%s| Operator | %sAttributes | Limits |\n|---|%s---|---|\n",
               has_opsets && !table->introduction ? "" : "\n", has_opsets ? "Opsets | " : "",
               has_opsets ? "---|" : "");
    for (int i = 0; i < table->row_count; i++) {
        const supported_operator row = describe_row(out->pool, table, &table->rows[i]);
        text_print(out, "| %s | ", row.name);
        if (has_opsets)
            text_print(out, "%d-%d | ", row.first_opset, row.last_opset);
        text_print(out, "%s | %s |\n", row.attributes, row.limits);
    }
}

static void print_domain(text *out, const operator_domain *table) {
    const bool has_opsets = table == &standard_domain;
    text_print(out, "\n## %s\n\n", table->title);
    for (const char *const *name = table->names; *name && !has_opsets; name++)
        text_print(out, "%s`%s`%s", name == table->names ? "Their domain is " : "", *name,
                   !name[1]  ? ".\n"
                   : name[2] ? ", "
                             : " or ");
    if (table->introduction)
        text_print(out, "%s\n", table->introduction);
    if (table->rows)
        print_rows(out, table, has_opsets);
    print_left_out(out, table);
}

void frontend_print_operators(text *out) {
    text_print(out,
               "# Operators\n\n"
               "<!-- Generated: onnx2rtl coverage --markdown > docs/operators.md -->\n\n"
               "onnx2rtl reads these operators, and a model's local functions of them.\n"
               "Any other operator, opset, attribute or listed value is refused by node name.\n"
               "Numbers in brackets are the opsets that have an attribute.\n\n"
               "Each of them can run on the host. Whether a node runs on the accelerator depends "
               "on its shapes and its\n"
               "neighbours: `onnx2rtl coverage MODEL.onnx` gives each node's placement, with the "
               "reason.\n"
               "[Your own model](models.md) has the element types and the limits on size.\n");
    for (const operator_domain *const *table = operator_domains; *table; table++)
        print_domain(out, *table);
}
