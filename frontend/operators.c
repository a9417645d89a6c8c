#include "frontend/operators.h"

#include <stdlib.h>
#include <string.h>

const operator_domain *const operator_domains[] = {&standard_domain,
                                                   &onnxruntime_domain,
                                                   &onnxruntime_integer_domain,
                                                   &onnxruntime_layout_domain,
                                                   &qonnx_domain,
                                                   &machine_learning_domain,
                                                   NULL};

static bool answers_to(const operator_domain *table, const char *domain) {
    for (const char *const *name = table->names; *name; name++)
        if (strcmp(*name, domain) == 0)
            return true;
    return false;
}

static int compare_with_row(const void *name, const void *row) {
    return strcmp(name, ((const onnx_operator *)row)->name);
}

const onnx_operator *find_operator(const char *domain, const char *name) {
    const onnx_operator *row = NULL;
    for (const operator_domain *const *table = operator_domains; *table && !row; table++)
        if ((*table)->rows && answers_to(*table, domain))
            row = bsearch(name, (*table)->rows, (size_t)(*table)->row_count, sizeof *row,
                          compare_with_row);
    return row;
}

static bool lists_word(const char *words, const char *word) {
    if (!words)
        return true;
    for (size_t length = 0; *words; words += length + (words[length] == ' ')) {
        length = strcspn(words, " ");
        if (length == strlen(word) && strncmp(words, word, length) == 0)
            return true;
    }
    return false;
}

const char *left_out_reason(const char *domain, const char *name) {
    for (const operator_domain *const *table = operator_domains; *table; table++)
        for (int i = 0; i < (*table)->left_out_count; i++)
            if (answers_to(*table, domain) && lists_word((*table)->left_out[i].names, name))
                return (*table)->left_out[i].reason;
    return NULL;
}
