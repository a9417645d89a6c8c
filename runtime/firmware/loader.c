// The program in ROM. It starts the SDRAM, takes the firmware in blocks, and runs it. The client
// compares checksums first and last, so only changed blocks travel, and a faulty SDRAM shows.
#include "runtime/firmware/system.h"

#include <string.h>

enum { BLOCK_WORDS = SERIAL_BLOCK_BYTES / 4 };

static struct {
    uint32_t number; // of the block, or of blocks
    uint32_t words[BLOCK_WORDS];
} request;

static void reply_checksums(void) {
    system_empty_caches();
    frame_begin(&system_line, SERIAL_CHECKSUMS);
    for (size_t block = 0; block < request.number; block++) {
        const uint32_t sum = serial_block_checksum(litex_main_ram_base + block * BLOCK_WORDS);
        frame_add(&system_line, &sum, sizeof sum);
    }
    frame_end(&system_line);
}

static void serve(int kind, size_t length) {
    if (kind == SERIAL_IDENTIFY) {
        system_reply_identity(SERIAL_IS_LOADER, 0);
    } else if (kind == SERIAL_CHECKSUMS && length == sizeof request.number &&
               request.number <= SERIAL_MOST_BLOCKS) {
        reply_checksums();
    } else if (kind == SERIAL_WRITE && length == sizeof request &&
               request.number < SERIAL_MOST_BLOCKS) {
        memcpy(litex_main_ram_base + (size_t)request.number * BLOCK_WORDS, request.words,
               sizeof request.words);
        frame_write(&system_line, SERIAL_WRITE, NULL, 0);
    } else if (kind == SERIAL_TO_FIRMWARE) {
        frame_write(&system_line, SERIAL_TO_FIRMWARE, NULL, 0);
        processor_start(litex_main_ram_base);
    } else {
        system_reply_failure(kind == FRAME_DAMAGED ? "" : "the loader takes no such request");
    }
}

int main(void) {
    sdram_start();
    for (;;) {
        size_t length = 0;
        const int kind = frame_read(&system_line, &request, sizeof request, &length);
        serve(kind, length);
    }
}
