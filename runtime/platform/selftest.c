// The self-test program: run it first on a new board. It checks every layer against the package's
// known answer, and prints the core's counters.
#include "runtime/driver/driver.h"
#include "runtime/platform/back_ends.h"
#include "runtime/platform/replay.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// The package's own: its table of calls, and its .img and .test files.
extern const o2r_driver rt_public_driver;
extern const unsigned char rt_public_image[], rt_public_answer[];
extern const size_t rt_public_image_bytes, rt_public_answer_bytes;

static const char usage[] =
    "usage: selftest [--poll] [--uio uio0] [--buffer udmabuf0] [--root FOLDER]\n"
    "       selftest --no-core    checks the host's share alone, on any machine\n";

static void print_line(void *context, const char *line) {
    (void)context;
    puts(line);
}

static bool parse(int argc, char **argv, o2r_linux *board, bool *no_core) {
    for (int i = 1; i < argc; i++) {
        const char **field = strcmp(argv[i], "--uio") == 0      ? &board->uio
                             : strcmp(argv[i], "--buffer") == 0 ? &board->buffer
                             : strcmp(argv[i], "--root") == 0   ? &board->root
                                                                : NULL;
        if (field && i + 1 < argc)
            *field = argv[++i];
        else if (strcmp(argv[i], "--poll") == 0)
            board->polls = 1;
        else if (strcmp(argv[i], "--no-core") == 0)
            *no_core = true;
        else
            return false;
    }
    return true;
}

static o2r_status set_up(void **model, const o2r_setup *setup, o2r_status status) {
    if (status == O2R_OK)
        status = rt_public_driver.init(model, setup);
    if (status != O2R_OK)
        fprintf(stderr, "selftest: %s\n", rt_driver_status_text(status));
    return status;
}

static o2r_status test_without_core(o2r_setup *setup) {
    rt_replay replay;
    void *model;
    setup->device.bytes = (size_t)rt_public_driver.device_bytes;
    setup->device.address = malloc(setup->device.bytes + 1);
    puts("no core: its results are played back from the known answer");
    o2r_status status = rt_replay_open(&replay, setup, rt_public_answer, rt_public_answer_bytes);
    status = set_up(&model, setup, status);
    if (status == O2R_OK)
        status =
            rt_driver_host_test(model, rt_public_answer, rt_public_answer_bytes, print_line, NULL);
    if (status == O2R_ERROR_ABORTED)
        puts("FAILED: the host gave a segment other inputs than the known ones");
    free(setup->device.address);
    return status;
}

static o2r_status test_board(o2r_setup *setup, o2r_linux *board) {
    if (rt_public_linux_open(board) != O2R_OK) {
        fprintf(stderr, "selftest: %s\n", board->message);
        return O2R_ERROR_PLATFORM;
    }
    void *model;
    setup->platform = &board->platform;
    setup->device = board->memory;
    o2r_status status = set_up(&model, setup, O2R_OK);
    if (status == O2R_OK)
        status =
            rt_driver_self_test(model, rt_public_answer, rt_public_answer_bytes, print_line, NULL);
    rt_public_linux_close(board);
    return status;
}

int main(int argc, char **argv) {
    o2r_linux board = {0};
    bool no_core = false;
    if (!parse(argc, argv, &board, &no_core)) {
        fputs(usage, stderr);
        return 2;
    }
    o2r_setup setup = {.image = rt_public_image,
                       .image_bytes = rt_public_image_bytes,
                       .host = malloc((size_t)rt_public_driver.host_bytes),
                       .host_bytes = (size_t)rt_public_driver.host_bytes};
    o2r_status status = no_core ? test_without_core(&setup) : test_board(&setup, &board);
    free(setup.host);
    return status == O2R_OK ? 0 : 1;
}
