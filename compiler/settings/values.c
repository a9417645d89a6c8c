#include "compiler/settings/values.h"

#include "base/text.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

const char *const precision_names[] = {"int16", "int8", NULL};

int precision_bits(int index) {
    return index < 0 ? 0 : 16 >> index;
}

static const char *skip(const char *at, const char *characters) {
    return at + strspn(at, characters);
}

static bool is_end_of_list(const char *at) {
    return *skip(at, " ])") == '\0';
}

const char *parse_shape(const char *word, bool allow_unknown, rt_tensor *shape) {
    static const char form[] = "write whole numbers joined by x, such as 1x3x224x224";
    rt_tensor parsed = {.type = RT_FLOAT32};
    bool more = strcmp(word, "scalar") != 0;
    for (const char *at = skip(word, " [("); more; parsed.rank++) {
        char *end = (char *)at + 1;
        if (parsed.rank == RT_MAX_RANK)
            return "the limit is 8 axes";
        if (isdigit((unsigned char)*at))
            parsed.dims[parsed.rank] = strtoll(at, &end, 10);
        else if (*at == '?' && allow_unknown)
            parsed.dims[parsed.rank] = RT_UNKNOWN;
        else
            return form;
        at = skip(end, " ");
        more = !is_end_of_list(*at == ',' ? at + 1 : at);
        if (more && !strchr("xX,", *at))
            return form;
        if (more)
            at = skip(at + 1, " ");
    }
    parsed.type = shape->type;
    *shape = parsed;
    parsed.type = RT_FLOAT32;
    return rt_tensor_is_valid(&parsed) ? NULL : "the limit is 2^40 elements";
}

bool parse_numbers(arena *pool, const char *word, rt_tensor *numbers) {
    // Whole numbers stay int64, since a double cannot hold an end such as INT64_MAX.
    int64_t *integers = ARENA_NEW(pool, int64_t, strlen(word));
    double *reals = ARENA_NEW(pool, double, strlen(word));
    bool all_whole = true;
    int64_t count = 0;
    for (const char *at = skip(word, " [("); !is_end_of_list(at); count++) {
        char *end = NULL;
        char *whole_end = NULL;
        reals[count] = strtod(at, &end);
        errno = 0;
        integers[count] = strtoll(at, &whole_end, 10);
        all_whole &= whole_end == end && errno == 0;
        const char *next = skip(end, " ");
        if (end == at || (*next != ',' && !is_end_of_list(next)))
            return false;
        at = next + (*next == ',');
    }
    *numbers = (rt_tensor){.type = all_whole ? RT_INT64 : RT_FLOAT64,
                           .rank = 1,
                           .dims = {count},
                           .data = all_whole ? (void *)integers : reals};
    return count > 0 || strchr(word, '[');
}

const char *join_words(arena *pool, name_list words, const char *separator) {
    text joined = {.pool = pool};
    for (int i = 0; i < words.count; i++)
        text_print(&joined, "%s%s", i ? separator : "", words.names[i]);
    return text_string(&joined);
}
