#include "cli/help.h"

#include "base/numbers.h"

#include <string.h>

static const char *flag_synopsis(arena *pool, const onnx2rtl_flag *option) {
    const char *letter = option->letter ? arena_format(pool, "-%c, ", option->letter) : "    ";
    return arena_format(pool, "%s--%s %s", letter, option->name,
                        option->value ? option->value : "");
}

static void print_usage(FILE *stream, const onnx2rtl_verb *chosen) {
    fprintf(stream, "usage: onnx2rtl %s", chosen->name);
    if (chosen->operands && chosen->operands[0])
        fprintf(stream, " %s", chosen->operands);
    bool has_optional = false;
    for (int i = 0; i < chosen->flag_count; i++) {
        const onnx2rtl_flag *option = &chosen->flags[i];
        has_optional |= !option->required;
        if (option->required && option->letter)
            fprintf(stream, " -%c %s", option->letter, option->value);
        else if (option->required)
            fprintf(stream, " --%s %s", option->name, option->value);
    }
    fputs(has_optional ? " [FLAG]...\n" : "\n", stream);
}

void print_usage_reminder(const onnx2rtl_verb *chosen) {
    print_usage(stderr, chosen);
    fprintf(stderr, "'onnx2rtl %s --help' says more.\n", chosen->name);
}

void print_help(arena *pool, const onnx2rtl_verb *chosen) {
    print_usage(stdout, chosen);
    printf("\n%s.\n\n", chosen->summary);
    int width = 0;
    for (int i = 0; i < chosen->flag_count; i++)
        width = (int)max64(width, (int64_t)strlen(flag_synopsis(pool, &chosen->flags[i])));
    for (int i = 0; i < chosen->flag_count; i++)
        printf("  %-*s  %s\n", width, flag_synopsis(pool, &chosen->flags[i]),
               chosen->flags[i].help);
    printf("  %-*s  %s\n", width, "-h, --help", "show this help");
    if (chosen->details)
        printf("\n%s\n", chosen->details);
}

void print_overview(FILE *stream) {
    fputs("onnx2rtl compiles an ONNX model to an FPGA accelerator and its C driver.\n\n"
          "usage: onnx2rtl COMMAND [ARGUMENT]...\n\n",
          stream);
    onnx2rtl_verb verb;
    for (int i = 0; onnx2rtl_describe(i, &verb); i++)
        fprintf(stream, "  %-10s%s\n", verb.name, verb.summary);
    fputs("\n'onnx2rtl COMMAND --help' describes a command; 'onnx2rtl --version' gives the "
          "version.\n",
          stream);
}
