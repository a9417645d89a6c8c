// Einsum, as sums, transposes and batched matrix products.
#include "frontend/attributes.h"
#include "frontend/emit.h"
#include "frontend/importers/importers.h"

#include <ctype.h>
#include <string.h>

// A tensor with a label for each axis. The axes under an ellipsis get digits, aligned at the end.
typedef struct {
    int value;
    char labels[RT_MAX_RANK + 1];
} term;

static void add_label(node_import *node, char *labels, char label) {
    size_t count = strlen(labels);
    if (strchr(labels, label))
        refuse(node, "its equation repeats a label within one term, which is not supported");
    else if (count == RT_MAX_RANK)
        refuse(node, "its equation needs more than %d axes", RT_MAX_RANK);
    else
        labels[count] = label;
}

static int count_letters(const char *at) {
    int letters = 0;
    for (; *at && *at != ',' && *at != '-'; at++)
        letters += isalpha((unsigned char)*at) != 0;
    return letters;
}

// Reads up to the next comma or arrow, and gives the rest.
static const char *parse_term(node_import *node, const char *at, int ellipsis_rank, char *labels) {
    for (; *at && *at != ',' && *at != '-'; at++) {
        if (strncmp(at, "...", 3) == 0) {
            for (int i = ellipsis_rank; i > 0; i--)
                add_label(node, labels, (char)('0' + i));
            at += 2;
        } else if (isalpha((unsigned char)*at)) {
            add_label(node, labels, *at);
        } else if (*at != ' ') {
            refuse(node, "its equation is malformed");
        }
    }
    return at;
}

static int count_uses(const term *terms, int count, char label) {
    int uses = 0;
    for (int i = 0; i < count; i++)
        uses += strchr(terms[i].labels, label) != NULL;
    return uses;
}

// Without an arrow, the result has the ellipsis, then the labels that occur once, sorted.
static void parse_result(node_import *node, const char *at, const term *terms, char *labels) {
    int ellipsis_rank = 0;
    while (ellipsis_rank < RT_MAX_RANK &&
           count_uses(terms, node->input_count, (char)('1' + ellipsis_rank)))
        ellipsis_rank++;
    if (!*at) {
        parse_term(node, "...", ellipsis_rank, labels);
        for (int label = 'A'; label <= 'z'; label++)
            if (count_uses(terms, node->input_count, (char)label) == 1)
                add_label(node, labels, (char)label);
    } else if (strncmp(at, "->", 2) != 0 || *parse_term(node, at + 2, ellipsis_rank, labels)) {
        refuse(node, "its equation is malformed, or has more terms than it has inputs");
    }
    for (const char *label = labels; *label; label++)
        if (!count_uses(terms, node->input_count, *label))
            refuse(node, "the result's label '%c' is in none of its inputs", *label);
}

// Gives a term for each input, and one more for the result.
static term *parse_equation(node_import *node) {
    const char *at = bytes_as_string(node, find_attribute(&node->given, "equation")->s);
    term *terms = ARENA_NEW(node->scope->import->scratch, term, node->input_count + 1);
    for (int i = 0; i < node->input_count; i++) {
        rt_tensor input = tensor_of(node, node->inputs[i]);
        if (!rt_shape_is_known(&input))
            refuse_shapes(node, "its inputs' shapes must be known at compile time");
        if (i && *at != ',')
            refuse(node, "its equation has fewer terms than it has inputs");
        at += i && *at;
        terms[i].value = node->inputs[i];
        at = parse_term(node, at, input.rank - count_letters(at), terms[i].labels);
        if ((int)strlen(terms[i].labels) != input.rank)
            refuse_shapes(node, "term %d of its equation does not match that input's rank", i + 1);
    }
    parse_result(node, at, terms, terms[node->input_count].labels);
    return terms;
}

static int axis_of(const term *operand, char label) {
    return (int)(strchr(operand->labels, label) - operand->labels);
}

// Sums over the labels that none of `others` has.
static term sum_unshared(node_import *node, term operand, const term *others, int count) {
    term kept = {operand.value, ""};
    int64_t axes[RT_MAX_RANK];
    int summed = 0;
    for (int axis = 0; operand.labels[axis]; axis++) {
        if (count_uses(others, count, operand.labels[axis]))
            add_label(node, kept.labels, operand.labels[axis]);
        else
            axes[summed++] = axis;
    }
    if (summed)
        kept.value = EMIT(node, RT_OP_REDUCE, ATTRIBUTES(.function = RT_REDUCE_SUM), operand.value,
                          emit_integers(node, axes, summed));
    return kept;
}

static int transposed(node_import *node, const term *operand, const char *labels) {
    if (node->failure || strcmp(operand->labels, labels) == 0)
        return operand->value;
    int rank = (int)strlen(labels);
    int64_t *order = ARENA_NEW(node->scope->import->pool, int64_t, rank);
    for (int axis = 0; axis < rank; axis++)
        order[axis] = axis_of(operand, labels[axis]);
    return EMIT(node, RT_OP_TRANSPOSE, ATTRIBUTES(.axes = {order, rank}), operand->value);
}

static int64_t size_of(const node_import *node, const term *operand, const char *labels) {
    rt_tensor tensor = tensor_of(node, operand->value);
    int64_t size = 1;
    for (; *labels; labels++)
        size *= tensor.dims[axis_of(operand, *labels)];
    return size;
}

static int reshaped(node_import *node, int x, const int64_t *dims, int rank) {
    return EMIT(node, RT_OP_RESHAPE, ATTRIBUTES(.allow_zero = true), x,
                emit_integers(node, dims, rank));
}

// A stack of matrices, with the three groups of labels as batch, rows and columns.
static int as_matrices(node_import *node, const term *operand, const char *const groups[3]) {
    const char *order =
        arena_format(node->scope->import->scratch, "%s%s%s", groups[0], groups[1], groups[2]);
    int64_t dims[3];
    for (int i = 0; i < 3; i++)
        dims[i] = size_of(node, operand, groups[i]);
    return reshaped(node, transposed(node, operand, order), dims, 3);
}

// Multiplies two terms, summing over the shared labels that no `later` term has.
static term contract(node_import *node, term a, term b, const term *later, int later_count) {
    term batch = {0};
    term rows = {0};
    term summed = {0};
    term columns = {0};
    for (const char *label = a.labels; *label; label++) {
        const char one[] = {*label, '\0'};
        bool is_shared = count_uses(&b, 1, *label);
        term *group = !is_shared                               ? &rows
                      : count_uses(later, later_count, *label) ? &batch
                                                               : &summed;
        add_label(node, group->labels, *label);
        if (is_shared && size_of(node, &a, one) != size_of(node, &b, one))
            refuse_shapes(node, "axes with one label differ in size, and are not broadcast");
    }
    for (const char *label = b.labels; *label; label++)
        if (!count_uses(&a, 1, *label))
            add_label(node, columns.labels, *label);

    term product = batch;
    for (const char *label = rows.labels; *label; label++)
        add_label(node, product.labels, *label);
    for (const char *label = columns.labels; *label; label++)
        add_label(node, product.labels, *label);
    int64_t dims[RT_MAX_RANK];
    int rank = 0;
    for (const char *label = product.labels; *label; label++)
        dims[rank++] = size_of(node, count_uses(&a, 1, *label) ? &a : &b, (char[]){*label, '\0'});
    int left = as_matrices(node, &a, (const char *[]){batch.labels, rows.labels, summed.labels});
    int right =
        as_matrices(node, &b, (const char *[]){batch.labels, summed.labels, columns.labels});
    product.value = reshaped(node, EMIT(node, RT_OP_MATMUL, NULL, left, right), dims, rank);
    return product;
}

void import_einsum(node_import *node) {
    int count = node->input_count;
    term *terms = parse_equation(node);
    term result = terms[0];
    for (int i = 1; i < count && !node->failure; i++) {
        result = sum_unshared(node, result, &terms[i], count + 1 - i);
        result = contract(node, result, terms[i], &terms[i + 1], count - i);
    }
    result = sum_unshared(node, result, &terms[count], 1);
    node->outputs[0] = transposed(node, &result, terms[count].labels);
}
