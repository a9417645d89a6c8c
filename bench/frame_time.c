// Times the driver alone, for a package with the default name and one input and output of floats.
//
// Under `onnx2rtl sim --app`, two frames run on the simulated core. The rest run on a stand-in that
// answers at once with what each register last held.
#define _POSIX_C_SOURCE 200809L // NOLINT: clock_gettime

#include "model.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { REGISTERS = 1024, MOST_ELEMENTS = 4096, ROUNDS = 200, FRAMES_IN_A_ROUND = 200 };

static o2r_platform *simulated; // NULL once the stand-in has taken over
static uint32_t last_read[REGISTERS];
static long reads, writes;

static uint32_t read_register(void *context, uint32_t offset) {
    reads++;
    if (simulated)
        last_read[offset / 4] = simulated->read_register(context, offset);
    return last_read[offset / 4];
}

static void write_register(void *context, uint32_t offset, uint32_t value) {
    writes++;
    if (simulated)
        simulated->write_register(context, offset, value);
}

static uint64_t stopped_clock(void *context) {
    (void)context;
    return 0;
}

static double processor_microseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return 1e6 * (double)now.tv_sec + 1e-3 * (double)now.tv_nsec;
}

static bool run_frames(void *model, int count) {
    static float frame[MOST_ELEMENTS], result[MOST_ELEMENTS];
    o2r_output output = {.values = result};
    for (int i = 0; i < count; i++)
        if (model_driver.start(model, &(o2r_input){.values = frame}) != O2R_OK ||
            model_driver.wait(model, &output) != O2R_OK)
            return false;
    return true;
}

static int compare(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

// Prints a frame's median microseconds, and its register reads and writes.
int o2r_main(o2r_platform *core, o2r_memory memory, int argc, char **argv) {
    (void)argc, (void)argv;
    static char host[MODEL_HOST_BYTES];
    o2r_platform platform = *(simulated = core);
    platform.read_register = read_register;
    platform.write_register = write_register;
    o2r_setup setup = {&platform, model_image, model_image_bytes, memory, host, sizeof host, 0};
    void *model;
    if (model_driver.init(&model, &setup) != O2R_OK || !run_frames(model, 2))
        return EXIT_FAILURE;
    simulated = NULL;
    platform = (o2r_platform){NULL, read_register, write_register, .microseconds = stopped_clock};
    double times[ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
        reads = writes = 0;
        double start = processor_microseconds();
        if (!run_frames(model, FRAMES_IN_A_ROUND))
            return EXIT_FAILURE;
        times[round] = (processor_microseconds() - start) / FRAMES_IN_A_ROUND;
    }
    qsort(times, ROUNDS, sizeof *times, compare);
    printf("frame %.2f %ld %ld\n", times[ROUNDS / 2], reads / FRAMES_IN_A_ROUND,
           writes / FRAMES_IN_A_ROUND);
    return EXIT_SUCCESS;
}
