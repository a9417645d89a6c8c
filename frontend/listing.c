// The operator table, for people.
#include "frontend/listing.h"

#include "frontend/limits.h"
#include "frontend/names.h"
#include "frontend/operators.h"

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

supported_operator *frontend_operators(arena *pool, int *count) {
    supported_operator *list = ARENA_NEW(pool, supported_operator, onnx_operator_count);
    for (int i = 0; i < onnx_operator_count; i++) {
        const onnx_operator *row = &onnx_operators[i];
        text attributes = {.pool = pool};
        for (const attribute_rule *rule = row->rules; rule && rule->name; rule++)
            print_rule(&attributes, rule);
        list[i] =
            (supported_operator){row->name, row->since, row->until ? row->until : NEWEST_OPSET,
                                 text_string(&attributes), or_empty(row->limits)};
    }
    *count = onnx_operator_count;
    return list;
}

void frontend_print_operators(text *out) {
    int count = 0;
    const supported_operator *list = frontend_operators(out->pool, &count);
    text_print(out,
               "# Operators\n\n"
               "<!-- Generated: onnx2rtl coverage --markdown > docs/operators.md -->\n\n"
               "onnx2rtl reads these %d operators of ONNX's default domain, and a model's local "
               "functions of them.\n"
               "Any other operator, opset, attribute or listed value is refused by node name.\n"
               "Numbers in brackets are the opsets that have an attribute.\n\n"
               "Each of them can run on the host. Whether a node runs on the accelerator depends "
               "on its shapes and its\n"
               "neighbours: `onnx2rtl coverage MODEL.onnx` gives each node's placement, with the "
               "reason.\n"
               "[Your own model](models.md) has the element types and the limits on size.\n\n"
               "| Operator | Opsets | Attributes | Limits |\n"
               "|---|---|---|---|\n",
               count);
    for (int i = 0; i < count; i++)
        text_print(out, "| %s | %d-%d | %s | %s |\n", list[i].name, list[i].first_opset,
                   list[i].last_opset, list[i].attributes, list[i].limits);
}
