// A stand-in for the core that plays back the known answer, and computes nothing. It lets the
// self-test check the driver and the host segments on any machine.
#pragma once

#include "runtime/driver/known_answer.h"

typedef struct {
    o2r_platform platform;
    rt_image image;
    rt_words passes;
    uint8_t *work;
    uint32_t status, fault;
} rt_replay;

// Takes the image and the device memory from `setup`, and sets its platform.
o2r_status rt_replay_open(rt_replay *replay, o2r_setup *setup, const void *answer, size_t bytes);
