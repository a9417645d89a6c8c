#include "runtime/platform/replay.h"

static uint32_t read_register(void *context, uint32_t offset) {
    const rt_replay *replay = context;
    switch (offset) {
    case REG_IDENTITY:
        return CORE_IDENTITY_VALUE;
    case REG_SIGNATURE:
        return replay->image.signature;
    case REG_UNITS:
        return replay->image.units;
    case REG_IMAGE_BYTES:
        return (uint32_t)replay->image.core.length;
    case REG_STATUS:
        return replay->status;
    case REG_FAULT:
        return replay->fault;
    default:
        return 0;
    }
}

// Whether the driver has put the recorded inputs in the work area. Another C library's rounding
// may move a value by a step.
static bool inputs_match(const rt_replay *replay, const rt_known_pass *pass) {
    rt_words values = pass->values;
    for (int i = 0; i < pass->segment.input_count; i++) {
        rt_transfer view =
            rt_image_transfer_at(&replay->image, pass->segment.first_transfer + i).copy;
        const int16_t *recorded = (const void *)rt_next_block(&values).bytes;
        if (rt_transfer_first_difference(&view, replay->work, recorded, 1) >= 0)
            return false;
    }
    return true;
}

static void write_register(void *context, uint32_t offset, uint32_t value) {
    rt_replay *replay = context;
    if (offset != REG_CONTROL)
        return;
    replay->status = value & CONTROL_START ? STATUS_DONE : 0;
    if (!replay->status)
        return;
    rt_known_pass pass;
    bool found = rt_answer_next_pass(&replay->passes, &replay->image, &pass);
    replay->fault = found && inputs_match(replay, &pass) ? FAULT_NONE : FAULT_ABORTED;
    if (replay->fault == FAULT_NONE)
        rt_answer_place(&pass, &replay->image, true, replay->work);
}

static uint64_t microseconds(void *context) {
    (void)context;
    return 0; // every run ends at once
}

o2r_status rt_replay_open(rt_replay *replay, o2r_setup *setup, const void *answer, size_t bytes) {
    *replay = (rt_replay){.platform = {.context = replay,
                                       .read_register = read_register,
                                       .write_register = write_register,
                                       .microseconds = microseconds}};
    rt_known_answer known;
    o2r_status status = rt_image_open(&replay->image, setup->image, setup->image_bytes);
    if (status == O2R_OK)
        status = rt_answer_open(&known, &replay->image, answer, bytes);
    if (status != O2R_OK)
        return status;
    replay->passes = known.passes;
    replay->work =
        (uint8_t *)setup->device.address + rt_work_offset((int64_t)replay->image.core.length);
    setup->platform = &replay->platform;
    return O2R_OK;
}
