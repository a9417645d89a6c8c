#include "runtime/driver/known_answer.h"

#include <math.h>

o2r_status rt_answer_open(rt_known_answer *answer, const rt_image *image, const void *bytes,
                          size_t length) {
    rt_words words;
    uint64_t checksum;
    if (!bytes || (uintptr_t)bytes % RT_WORD_BYTES != 0)
        return O2R_ERROR_ARGUMENT;
    rt_seal seal =
        rt_open_sealed(bytes, length, RT_ANSWER_MAGIC, RT_ANSWER_FORMAT, &words, &checksum);
    if (seal != RT_SEAL_GOOD)
        return seal == RT_SEAL_NEWER ? O2R_ERROR_IMAGE_NEWER : O2R_ERROR_IMAGE_DAMAGED;
    if (rt_next_word(&words) != image->checksum)
        return O2R_ERROR_OTHER_MODEL;
    answer->inputs = rt_next_part(&words);
    answer->outputs = rt_next_part(&words);
    answer->passes = rt_next_part(&words);
    rt_words passes = answer->passes;
    rt_known_pass pass;
    while (rt_answer_next_pass(&passes, image, &pass)) {
    }
    return passes.failed ? O2R_ERROR_IMAGE_DAMAGED : O2R_OK;
}

rt_tensor rt_answer_next_tensor(rt_words *words) {
    rt_tensor tensor = {.type = (rt_type)rt_next_between(words, 0, RT_UINT64)};
    tensor.rank = (int)rt_next_between(words, 0, RT_MAX_RANK);
    for (int axis = 0; axis < tensor.rank; axis++)
        tensor.dims[axis] = rt_next_between(words, 0, RT_MAX_ELEMENTS);
    rt_block data = rt_next_block(words);
    tensor.data = (void *)data.bytes;
    words->failed =
        words->failed || !rt_tensor_is_valid(&tensor) || rt_bytes(&tensor) != (int64_t)data.length;
    return tensor;
}

bool rt_answer_next_pass(rt_words *words, const rt_image *image, rt_known_pass *pass) {
    if (words->next == words->end)
        return false;
    pass->index = (int)rt_next_between(words, 0, image->segments.count - 1);
    if (words->failed)
        return false;
    const rt_image_segment *segment = &pass->segment;
    pass->segment = rt_image_segment_at(image, pass->index);
    words->failed |= segment->layer_count == 0;
    pass->values = *words;
    for (int i = 0; i < segment->input_count + segment->output_count; i++) {
        rt_transfer view = rt_image_transfer_at(image, segment->first_transfer + i).copy;
        int64_t length = (int64_t)rt_next_block(words).length;
        words->failed |= length != rt_transfer_elements(&view) * (int64_t)sizeof(int16_t);
    }
    pass->checksums = *words;
    for (int i = 0; i < segment->layer_count; i++)
        rt_next_word(words);
    return !words->failed;
}

void rt_answer_place(const rt_known_pass *pass, const rt_image *image, bool outputs, void *work) {
    const rt_image_segment *segment = &pass->segment;
    rt_words values = pass->values;
    for (int i = 0; i < segment->input_count + segment->output_count; i++) {
        rt_transfer view = rt_image_transfer_at(image, segment->first_transfer + i).copy;
        const void *recorded = rt_next_block(&values).bytes;
        if (outputs == (i >= segment->input_count))
            rt_transfer_scatter(&view, recorded, work);
    }
}

// Another C library's exp or tanh may differ in the last bit, which host operators carry onward.
static const double host_tolerance = 1e-3;

int64_t rt_answer_first_difference(const rt_tensor *actual, const rt_tensor *known) {
    int64_t elements = rt_elements(known);
    double largest = 0;
    for (int64_t i = 0; i < elements; i++)
        if (isfinite(rt_get_real(known, i)))
            largest = fmax(largest, fabs(rt_get_real(known, i)));
    double allowed = rt_type_is_float(known->type) ? host_tolerance * largest : 0;
    for (int64_t i = 0; i < elements; i++) {
        double got = rt_get_real(actual, i), want = rt_get_real(known, i);
        if (!(got == want || fabs(got - want) <= allowed || (isnan(got) && isnan(want))))
            return i;
    }
    return -1;
}
