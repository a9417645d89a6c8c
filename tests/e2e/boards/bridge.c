// A program for `sim --app` that lends the simulated core, its memory and its faults to rtl.py.
// A request is a line of a verb and two numbers. The answer is a line of a value, the cycle, and
// any rule that the core has broken. Memory follows the request of `put` and the answer of `get`.
#include "sim/platform.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static void inject(burst_queue *queue, uint64_t bursts_from_now, uint64_t response) {
    queue->faulty_burst = queue->accepted + bursts_from_now;
    queue->fault = (axi_response)response;
}

static uint64_t serve(o2r_platform *platform, const char *verb, uint64_t a, uint64_t b) {
    harness *bench = ((sim_platform *)platform->context)->bench;
    if (strcmp(verb, "read") == 0)
        return platform->read_register(platform->context, (uint32_t)a);
    if (strcmp(verb, "wait") == 0)
        return harness_wait(bench, a);
    if (strcmp(verb, "put") == 0)
        return fread(bench->image + a, 1, b, stdin);
    if (strcmp(verb, "address") == 0)
        return bench->image_address;
    if (strcmp(verb, "bursts") == 0)
        return (a ? &bench->memory->writes : &bench->memory->reads)->accepted;
    if (strcmp(verb, "quiet") == 0)
        return harness_tick(bench, 2) && harness_bus_idle(bench) && !bench->pins.irq;

    if (strcmp(verb, "write") == 0)
        platform->write_register(platform->context, (uint32_t)a, (uint32_t)b);
    else if (strcmp(verb, "tick") == 0)
        harness_tick(bench, a);
    else if (strcmp(verb, "reset") == 0)
        harness_reset(bench);
    else if (strcmp(verb, "hang") == 0)
        bench->memory->hung = a;
    else if (strcmp(verb, "fail_read") == 0)
        inject(&bench->memory->reads, a, b);
    else if (strcmp(verb, "fail_write") == 0)
        inject(&bench->memory->writes, a, b);
    else if (strcmp(verb, "get") != 0)
        harness_fail(bench, "unknown request '%s'", verb);
    return 0;
}

__attribute__((visibility("default"))) o2r_application o2r_main;

int o2r_main(o2r_platform *platform, o2r_memory memory, int argc, char **argv) {
    (void)memory, (void)argc, (void)argv;
    const harness *bench = ((sim_platform *)platform->context)->bench;
    for (char verb[80]; fgets(verb, sizeof verb, stdin); fflush(stdout)) {
        char *rest = strchr(verb, ' ');
        if (!rest)
            return 1;
        *rest++ = 0;
        uint64_t a = strtoull(rest, &rest, 10), b = strtoull(rest, &rest, 10);
        uint64_t value = serve(platform, verb, a, b);
        printf("%" PRIu64 " %" PRIu64 " %s\n", value, bench->cycle, bench->failure);
        if (strcmp(verb, "get") == 0)
            fwrite(bench->image + a, 1, b, stdout);
    }
    return 0;
}
