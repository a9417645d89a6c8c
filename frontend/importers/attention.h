// Scaled dot-product attention and rotary embeddings, for the importers of all their spellings.
// Tensors with heads are (batch, heads, positions, head size).
#pragma once

#include "frontend/import.h"

enum { HEAD_AXIS = 1, POSITION_AXIS = 2 };

typedef struct {
    int query, key, value; // key and value include the past, and may have fewer heads
    // Each broadcasts to the scores, (batch, heads, queries, keys), or is RT_NO_VALUE.
    int allowed;            // bool: false hides a key from a query
    int bias;               // added to the scores
    double scale;           // 0 for 1 / sqrt(head size)
    double softcap;         // if positive, scores become softcap * tanh(scores / softcap)
    bool zeroes_blind_rows; // a query that may see no key gives zeros, where it would give NaN
} attention;

typedef struct {
    int output;
    int scores, capped_scores, masked_scores, probabilities; // dead code unless they are used
} attention_results;

attention plain_attention(int query, int key, int value); // with no mask and no bias
attention_results emit_attention(node_import *node, const attention *given);

// Lets query i see only the keys from offset + i - before to offset + i + after, where a negative
// bound is none. `offset` is an int64 value that broadcasts to (batch, 1, 1, 1).
void limit_to_window(node_import *node, attention *spec, int offset, int64_t before, int64_t after);
// The same where the keys are not in order, and the int64 value `keys` has their positions.
void limit_by_distance(node_import *node, attention *spec, int keys, int offset, int64_t before,
                       int64_t after);
int emit_past_length(node_import *node, int past); // 0 if it is absent
void limit_to_mask(node_import *node, attention *spec, int allowed);
// A bool (batch, 1, 1, keys) that is true for the first `lengths` keys of each sample.
int emit_leading_keys(node_import *node, const attention *spec, int lengths);

// From (batch, positions, heads * head size), and back.
int emit_split_heads(node_import *node, int x, int64_t heads);
int emit_merge_heads(node_import *node, int x);

// Turns pairs of the first elements of each head of `x`, which is a tensor with heads or else
// (batch, positions, heads * head size). The tables are (batch or 1, positions, pairs). A pair is
// two neighbours if `interleaved`, and else one element from each half of those that are turned.
int emit_rotary(node_import *node, int x, int64_t heads, int cosines, int sines, bool interleaved);
// The same for the node's first input and its attributes. `positions`, if any, pick the tables'
// rows.
void import_rotary(node_import *node, int64_t heads, int cosines, int sines, int positions);

// ONNX Runtime's Attention from its projection on, which has query, key and value side by side.
void import_projected_attention(node_import *node, int projected, int mask, int past, int bias);
