// The client of a system with a processor: its loader, and then its firmware.
#include "base/numbers.h"
#include "compiler/verbs/board/expected.h"
#include "compiler/verbs/support.h"
#include "runtime/driver/known_answer.h"
#include "sim/reference.h"

#include <string.h>

enum { LOADING_ROUNDS = 3 };

// Gives how many blocks differed, and so were sent; or -1 after an error.
static int64_t send_changed_blocks(board_link *link, const uint32_t *words, uint32_t count) {
    uint32_t *sums = ARENA_NEW(link->context->pool, uint32_t, count);
    rt_block reply;
    if (!link_ask(link, SERIAL_CHECKSUMS, (rt_block){(const uint8_t *)&count, sizeof count},
                  &reply))
        return -1;
    memcpy(sums, reply.bytes, (size_t)min64((int64_t)reply.length, count * (int64_t)sizeof *sums));
    int64_t sent = 0;
    for (uint32_t block = 0; block < count; block++) {
        uint32_t request[1 + SERIAL_BLOCK_BYTES / 4] = {block};
        memcpy(request + 1, words + (size_t)block * SERIAL_BLOCK_BYTES / 4, SERIAL_BLOCK_BYTES);
        if (serial_block_checksum(request + 1) == sums[block])
            continue;
        if (sent++ == 0)
            diag_note(link->context->log, "sending the firmware");
        context_progress(link->context, block, count);
        if (!link_ask(link, SERIAL_WRITE, (rt_block){(const uint8_t *)request, sizeof request},
                      &reply))
            return -1;
    }
    return sent;
}

static bool load_firmware(board_link *link, file_bytes firmware, board_identity *identity) {
    const uint32_t count =
        (uint32_t)(round_up((int64_t)firmware.length, SERIAL_BLOCK_BYTES) / SERIAL_BLOCK_BYTES);
    uint32_t *words =
        ARENA_NEW(link->context->pool, uint32_t, (size_t)count * SERIAL_BLOCK_BYTES / 4);
    memcpy(words, firmware.bytes, firmware.length);
    rt_block reply;
    if (identity->role == SERIAL_IS_FIRMWARE &&
        (!link_ask(link, SERIAL_TO_LOADER, (rt_block){0}, &reply) ||
         !link_identify(link, identity)))
        return false;
    for (int round = 0; round < LOADING_ROUNDS; round++) {
        const int64_t sent = send_changed_blocks(link, words, count);
        if (sent <= 0)
            return sent == 0 && link_ask(link, SERIAL_TO_FIRMWARE, (rt_block){0}, &reply) &&
                   link_identify(link, identity);
    }
    return diag_error(link->context->log, "the board's SDRAM does not keep what is written to it");
}

// Firmware holds its package's image whole, which begins with its own checksum.
static bool read_firmware(const board_client *client, const char *path, file_bytes *firmware) {
    const compiler_context *context = client->link.context;
    if (!file_read(context->pool, context->log, path,
                   (size_t)SERIAL_MOST_BLOCKS * SERIAL_BLOCK_BYTES, firmware))
        return false;
    for (size_t at = RT_WORD_BYTES; at + RT_SEAL_BYTES <= firmware->length; at += RT_WORD_BYTES)
        if (memcmp(firmware->bytes + at, client->contents->image_file.bytes, RT_SEAL_BYTES) == 0)
            return true;
    return diag_error(
        context->log,
        "%s is not the firmware of %s; `onnx2rtl bitstream --firmware-only` makes that", path,
        client->contents->folder);
}

bool firmware_prepare(board_client *client, const char *firmware_path) {
    board_link *link = &client->link;
    diag *log = link->context->log;
    file_bytes firmware = {0};
    board_identity identity;
    rt_block reply;
    if ((firmware_path && !read_firmware(client, firmware_path, &firmware)) ||
        !link_identify(link, &identity))
        return false;
    if (identity.role != SERIAL_IS_LOADER && identity.role != SERIAL_IS_FIRMWARE)
        return diag_error(log, "the board holds no tiled core; load this package's bitstream");
    if (firmware_path && !load_firmware(link, firmware, &identity))
        return false;
    if (identity.role != SERIAL_IS_FIRMWARE || identity.model != client->contents->image.checksum)
        return diag_error(
            log, "the board runs %s; give --firmware, which `onnx2rtl bitstream` writes",
            identity.role == SERIAL_IS_FIRMWARE ? "another package's firmware" : "no firmware yet");
    return link_ask(link, SERIAL_SELF_TEST, (rt_block){0}, &reply);
}

static bool has_host_nodes(const rt_graph *graph) {
    for (int i = 0; i < graph->node_count; i++)
        if (graph->nodes[i].op != RT_OP_SEGMENT)
            return true;
    return false;
}

// Replaces the integer model's output with the board's, if that is near enough.
static bool take_output(board_client *client, board_sample *sample, int index, rt_tensor given) {
    const rt_graph *graph = client->net.graph;
    const rt_tensor *expected = &sample->outputs[index];
    const char *difference = tensor_difference_text(sample->pool, &given, expected);
    if (difference &&
        !(has_host_nodes(graph) && given.type == expected->type &&
          rt_same_shape(&given, expected) && rt_answer_first_difference(&given, expected) < 0))
        return diag_error(client->link.context->log,
                          "the board differs from the integer model on %s: output '%s' %s",
                          sample->label, graph->values[graph->outputs[index]].name, difference);
    client->was_rounded |= difference != NULL;
    sample->outputs[index] = tensor_copy(sample->pool, given);
    return true;
}

bool firmware_run(board_client *client, board_sample *sample) {
    static const char zeros[RT_WORD_BYTES];
    const rt_graph *graph = client->net.graph;
    text request = {.pool = sample->pool};
    for (int i = 0; i < graph->input_count; i++) {
        text_append(&request, sample->inputs[i].data, (size_t)rt_bytes(&sample->inputs[i]));
        text_append(&request, zeros, -request.length % RT_WORD_BYTES);
    }
    rt_block reply;
    if (!run_integer_model(client, sample, (layer_observer){0}) ||
        !link_ask(&client->link, SERIAL_RUN,
                  (rt_block){(const uint8_t *)request.bytes, request.length}, &reply))
        return false;
    rt_words words = {reply.bytes, reply.bytes + reply.length, false};
    sample->cycles = rt_next_word(&words);
    for (int i = 0; i < graph->output_count; i++) {
        const rt_tensor given = rt_answer_next_tensor(&words);
        if (words.failed)
            return diag_error(client->link.context->log, "the board's reply to %s lacks an output",
                              sample->label);
        if (!take_output(client, sample, i, given))
            return false;
    }
    return true;
}
