// Serves one package's driver over the serial line. It takes samples once the self-test has passed.
#include "runtime/firmware/system.h"
#include "runtime/onnx2rtl.h"

#include <stdbool.h>
#include <stdio.h>
#include <string.h>

enum { WORD_BYTES = 8, PAGE_BYTES = 4096, IMAGE_CHECKSUM_WORD = 3 };

// The package's own. The Makefile gives each its real name.
extern const o2r_driver package_driver;
extern const uint64_t package_image[], package_answer[];
extern const size_t package_image_bytes, package_answer_bytes;
o2r_platform *package_bare_metal(o2r_bare_metal *board);

extern char free_memory_start[], free_memory_end[];

typedef struct {
    void *model;
    o2r_input *inputs;
    o2r_output *outputs;
    char *request; // the inputs' values, each padded to a word
    size_t request_bytes;
} server;

static unsigned interrupts_taken;

static void await_core(uint32_t microseconds) {
    interrupts_taken += (unsigned)system_await_core(microseconds);
}

static void empty_caches(void *address, size_t bytes) {
    (void)address;
    (void)bytes;
    system_empty_caches();
}

static void say(void *unused, const char *line) {
    (void)unused;
    frame_write(&system_line, SERIAL_TEXT, line, strlen(line));
}

static size_t padded(size_t bytes, size_t unit) {
    return (bytes + unit - 1) / unit * unit;
}

static size_t bytes_of(const o2r_tensor *tensor) {
    static const uint8_t sizes[] = {
        [O2R_FLOAT32] = 4, [O2R_UINT8] = 1,   [O2R_INT8] = 1,   [O2R_UINT16] = 2,
        [O2R_INT16] = 2,   [O2R_INT32] = 4,   [O2R_INT64] = 8,  [O2R_BOOL] = 1,
        [O2R_FLOAT16] = 2, [O2R_FLOAT64] = 8, [O2R_UINT32] = 4, [O2R_UINT64] = 8};
    return (size_t)o2r_elements(tensor) * sizes[tensor->type];
}

static void *take(char **next, size_t bytes) {
    char *start = *next;
    *next += padded(bytes, WORD_BYTES);
    return start;
}

// The core's memory comes first, then the host's, then the lists and the values of a request.
static o2r_status start_driver(server *self, size_t host_bytes) {
    static o2r_bare_metal board = {.registers = litex_onnx2rtl_base,
                                   .microseconds = system_microseconds,
                                   .flush = empty_caches,
                                   .invalidate = empty_caches,
                                   .wait_for_interrupt = await_core};
    char *next = free_memory_start + -(uintptr_t)free_memory_start % PAGE_BYTES;
    const size_t device_bytes = padded((size_t)package_driver.device_bytes, PAGE_BYTES);
    void *device = take(&next, device_bytes), *host = take(&next, host_bytes);
    if (next > free_memory_end)
        return O2R_ERROR_HOST_MEMORY;
    const o2r_setup setup = {.platform = package_bare_metal(&board),
                             .image = package_image,
                             .image_bytes = package_image_bytes,
                             .device = {device, (uintptr_t)device, device_bytes},
                             .host = host,
                             .host_bytes = host_bytes};
    const o2r_status status = package_driver.init(&self->model, &setup);
    if (status != O2R_OK)
        return status;
    self->inputs = take(&next, (size_t)package_driver.input_count * sizeof *self->inputs);
    self->outputs = take(&next, (size_t)package_driver.output_count * sizeof *self->outputs);
    self->request = next;
    for (int i = 0; next <= free_memory_end && i < package_driver.input_count; i++) {
        o2r_port port;
        package_driver.input(self->model, i, &port);
        self->inputs[i] = (o2r_input){.values = take(&next, bytes_of(&port.tensor))};
    }
    self->request_bytes = (size_t)(next - self->request);
    return next > free_memory_end ? O2R_ERROR_HOST_MEMORY : O2R_OK;
}

// Each client begins with this, so none meets what an earlier one left.
static bool test_self(server *self) {
    o2r_status status = start_driver(self, (size_t)package_driver.host_bytes);
    interrupts_taken = 0;
    if (status == O2R_OK)
        status =
            package_driver.self_test(self->model, package_answer, package_answer_bytes, say, NULL);
    if (status != O2R_OK) {
        system_reply_failure(package_driver.status_text(status));
        return false;
    }
    char line[48];
    snprintf(line, sizeof line, "interrupts taken: %u", interrupts_taken);
    say(NULL, line);
    frame_write(&system_line, SERIAL_SELF_TEST, NULL, 0);
    return true;
}

static void send_word(uint64_t word) {
    frame_add(&system_line, &word, sizeof word);
}

// As the known answer stores one.
static void send_tensor(const o2r_tensor *tensor) {
    static const char zeros[WORD_BYTES];
    const size_t bytes = bytes_of(tensor);
    send_word((uint64_t)tensor->type);
    send_word((uint64_t)tensor->rank);
    for (int axis = 0; axis < tensor->rank; axis++)
        send_word((uint64_t)tensor->dims[axis]);
    send_word(bytes);
    frame_add(&system_line, tensor->data, bytes);
    frame_add(&system_line, zeros, padded(bytes, WORD_BYTES) - bytes);
}

static void run_sample(const server *self) {
    memset(self->outputs, 0, (size_t)package_driver.output_count * sizeof *self->outputs);
    o2r_status status = package_driver.start(self->model, self->inputs);
    if (status == O2R_OK)
        status = package_driver.wait(self->model, self->outputs);
    if (status != O2R_OK) {
        system_reply_failure(status == O2R_ERROR_OPERATOR ? package_driver.message(self->model)
                                                          : package_driver.status_text(status));
        return;
    }
    o2r_counters counters;
    package_driver.counters(self->model, &counters);
    frame_begin(&system_line, SERIAL_RUN);
    send_word(counters.cycles);
    for (int i = 0; i < package_driver.output_count; i++)
        send_tensor(&self->outputs[i].result);
    frame_end(&system_line);
}

int main(void) {
    server self = {0};
    processor_take_interrupts();
    for (bool is_sound = false;;) {
        size_t length = 0;
        const int kind =
            frame_read(&system_line, self.request, is_sound ? self.request_bytes : 0, &length);
        if (kind == SERIAL_IDENTIFY) {
            system_reply_identity(SERIAL_IS_FIRMWARE, package_image[IMAGE_CHECKSUM_WORD]);
        } else if (kind == SERIAL_SELF_TEST) {
            is_sound = test_self(&self);
        } else if (kind == SERIAL_RUN && is_sound && length == self.request_bytes) {
            run_sample(&self);
        } else if (kind == SERIAL_TO_LOADER) {
            frame_write(&system_line, SERIAL_TO_LOADER, NULL, 0);
            processor_start(litex_rom_base);
        } else {
            system_reply_failure(kind == FRAME_DAMAGED ? "" : "the firmware takes no such request");
        }
    }
}
