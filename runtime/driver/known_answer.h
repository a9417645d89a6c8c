// Reads a package's known answer: one sample, and all that the core should make of it.
// codegen/package/answer.c writes it.
#pragma once

#include "runtime/driver/image.h"

#define RT_ANSWER_MAGIC "O2RCHECK"
enum { RT_ANSWER_FORMAT = 1 };

typedef struct {
    rt_words inputs, outputs; // a tensor for each
    rt_words passes;          // one for each start of the core
} rt_known_answer;

typedef struct {
    int index;
    rt_image_segment segment;
    rt_words values;    // a block for each of the segment's transfers: its view, as dense int16
    rt_words checksums; // a word for each layer: rt_transfer_checksum of its output
} rt_known_pass;

// This alone may ask which format the file has; so far there is one.
// `bytes` is aligned to 8. O2R_ERROR_OTHER_MODEL if the answer belongs to another image.
o2r_status rt_answer_open(rt_known_answer *answer, const rt_image *image, const void *bytes,
                          size_t length);

// These check what they read, and mark `words` as failed if it is unsound.
rt_tensor rt_answer_next_tensor(rt_words *words);
bool rt_answer_next_pass(rt_words *words, const rt_image *image, rt_known_pass *pass);

// Writes the pass's recorded inputs, or its outputs, into a work area.
void rt_answer_place(const rt_known_pass *pass, const rt_image *image, bool outputs, void *work);

// Of two tensors of one type and shape: the first element that is too far from the known one, or
// -1.
int64_t rt_answer_first_difference(const rt_tensor *actual, const rt_tensor *known);
