#include "cli/arguments.h"

#include "base/spelling.h"

#include <getopt.h>
#include <string.h>

// getopt_long's codes: an operand, and the long form of a verb's first flag.
enum { CODE_OPERAND = 1, CODE_FIRST_FLAG = 256 };

static parse_outcome unknown_flag(arena *pool, diag *log, const onnx2rtl_verb *verb,
                                  const char *word) {
    int count = verb->flag_count;
    const char **names = ARENA_NEW(pool, const char *, count + 1);
    for (int i = 0; i < count; i++)
        names[i] = arena_format(pool, "--%s", verb->flags[i].name);
    names[count] = "--help";
    const char *name = arena_format(pool, "%.*s", (int)strcspn(word, "="), word);
    bool is_known = false;
    for (int i = 0; i <= count; i++)
        is_known |= strcmp(name, names[i]) == 0;
    if (is_known)
        diag_report(log, DIAG_ERROR, "%s takes no value", name);
    else
        diag_report(log, DIAG_ERROR, "unknown flag '%s'; %s", name,
                    spelling_advice(pool, name, names, count + 1));
    return PARSED_BADLY;
}

typedef struct {
    char *letters;
    struct option *options;
} getopt_tables;

static getopt_tables make_tables(arena *pool, const onnx2rtl_verb *verb) {
    int count = verb->flag_count;
    getopt_tables tables = {"-:h", ARENA_NEW(pool, struct option, count + 2)};
    for (int i = 0; i < count; i++) {
        const onnx2rtl_flag *option = &verb->flags[i];
        tables.options[i] =
            (struct option){option->name, option->value != NULL, NULL, CODE_FIRST_FLAG + i};
        if (option->letter)
            tables.letters = arena_format(pool, "%s%c%s", tables.letters, option->letter,
                                          option->value ? ":" : "");
    }
    tables.options[count] = (struct option){"help", no_argument, NULL, 'h'};
    return tables;
}

static const onnx2rtl_flag *flag_for_code(const onnx2rtl_verb *verb, int code) {
    for (int i = 0; i < verb->flag_count; i++)
        if (code == CODE_FIRST_FLAG + i || code == verb->flags[i].letter)
            return &verb->flags[i];
    return NULL;
}

// getopt_long accepts abbreviations, but a later flag could change what they mean.
static bool is_abbreviated(const char *word, const struct option *option) {
    return strcspn(word, "=") != strlen("--") + strlen(option->name);
}

// getopt_long would take the next flag as the value of one that has been left without.
static bool is_flag(const onnx2rtl_verb *verb, const char *word) {
    for (int i = 0; i < verb->flag_count && word[0] == '-' && word[1]; i++)
        if (word[1] == '-' ? strcmp(word + 2, verb->flags[i].name) == 0
                           : word[1] == verb->flags[i].letter && !word[2])
            return true;
    return false;
}

parse_outcome parse_arguments(arena *pool, diag *log, const onnx2rtl_verb *verb, int argc,
                              char **argv, onnx2rtl_request *request) {
    getopt_tables tables = make_tables(pool, verb);
    onnx2rtl_argument *arguments = NULL;
    const onnx2rtl_flag *open_flag = NULL;
    int operand_count = 0;
    optind = 0;
    for (;;) {
        const char *word = argv[optind ? optind : 1];
        int long_index = -1;
        int code = getopt_long(argc, argv, tables.letters, tables.options, &long_index);
        if (code == -1)
            break;
        if (code == 'h')
            return PARSED_HELP;
        bool took_next_word = code != CODE_OPERAND && optarg && optarg == argv[optind - 1];
        if (code == ':' || (took_next_word && is_flag(verb, optarg))) {
            diag_report(log, DIAG_ERROR, "%s needs a value", word);
            return PARSED_BADLY;
        }
        const onnx2rtl_flag *option = flag_for_code(verb, code);
        if ((!option && code != CODE_OPERAND) ||
            (long_index >= 0 && is_abbreviated(word, &tables.options[long_index])))
            return unknown_flag(pool, log, verb, word);
        // Spare words continue a flag that repeats, as in `--input *.png`.
        if (option)
            open_flag = option->repeats ? option : NULL;
        else if (open_flag && operand_count >= verb->most_operands)
            option = open_flag;
        else
            operand_count++;
        *ARENA_PUSH(pool, arguments, request->argument_count) =
            (onnx2rtl_argument){.flag = option ? option->name : NULL, .value = optarg};
    }
    for (int i = optind; i < argc; i++)
        *ARENA_PUSH(pool, arguments, request->argument_count) =
            (onnx2rtl_argument){.value = argv[i]};
    request->arguments = arguments;
    return PARSED_REQUEST;
}
