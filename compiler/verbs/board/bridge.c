// The client of a streaming core. Every beat must equal the integer model's, so the model's
// outputs, with any host nodes at its ends, are the board's.
#include "codegen/bitstream/serial_top.h"
#include "compiler/verbs/board/expected.h"
#include "compiler/verbs/support.h"
#include "runtime/driver/known_answer.h"
#include "sim/stream/recorder.h"

#include <inttypes.h>

static rt_block pack_inputs(arena *pool, const stream_interface *streams,
                            int16_t *const *integers) {
    text request = {.pool = pool};
    for (int i = 0; i < streams->input_count; i++) {
        const stream_wire *wire = &streams->inputs[i];
        uint8_t *beat = ARENA_NEW(pool, uint8_t, stream_beat_bytes(wire));
        for (int64_t number = 0; number < wire->beats; number++) {
            stream_pack_beat(wire, integers[i] + number * wire->lanes, beat);
            text_append(&request, beat, (size_t)stream_beat_bytes(wire));
        }
    }
    return (rt_block){(const uint8_t *)request.bytes, request.length};
}

static bool check_outputs(diag *log, const stream_interface *streams, int16_t *const *integers,
                          rt_block reply, const char *label) {
    for (int i = 0; i < streams->output_count; i++) {
        const stream_wire *wire = &streams->outputs[i];
        const size_t bytes = (size_t)(wire->beats * stream_beat_bytes(wire));
        if (reply.length < bytes)
            return diag_error(log, "the board's reply to %s is too short", label);
        for (int64_t at = 0; at < wire->beats * wire->lanes; at++) {
            const int64_t given = stream_beat_integer(
                wire, reply.bytes + at / wire->lanes * stream_beat_bytes(wire), at % wire->lanes);
            if (given != integers[i][at])
                return diag_error(log,
                                  "the board differs from the integer model on %s: value %" PRId64
                                  " of %s is %" PRId64 ", and should be %d",
                                  label, at, wire->signal, given, integers[i][at]);
        }
        reply = (rt_block){reply.bytes + bytes, reply.length - bytes};
    }
    return true;
}

bool bridge_run(board_client *client, board_sample *sample) {
    const stream_interface *streams = client->contents->streams;
    stream_recorder recorder = stream_recorder_start(sample->pool, client->net.program);
    rt_block reply;
    return run_integer_model(client, sample,
                             (layer_observer){stream_record_layer, &recorder, NULL}) &&
           link_ask(&client->link, SERIAL_RUN,
                    pack_inputs(sample->pool, streams, recorder.integers), &reply) &&
           check_outputs(client->link.context->log, streams,
                         recorder.integers + streams->input_count + streams->layer_count, reply,
                         sample->label);
}

static const rt_tensor *known_inputs(const compiler_context *context, const package *contents) {
    arena *pool = context->pool;
    const char *path =
        path_join(pool, contents->folder, arena_format(pool, "driver/%s.test", contents->name));
    file_bytes file;
    rt_known_answer answer;
    if (!file_read(pool, context->log, path, 1 << 28, &file))
        return NULL;
    rt_tensor *inputs = ARENA_NEW(pool, rt_tensor, contents->graph->input_count);
    bool ok = rt_answer_open(&answer, &contents->image, file.bytes, file.length) == O2R_OK;
    for (int i = 0; ok && i < contents->graph->input_count; i++) {
        const rt_tensor *declared = &contents->graph->values[contents->graph->inputs[i]].tensor;
        inputs[i] = rt_answer_next_tensor(&answer.inputs);
        ok = !answer.inputs.failed && inputs[i].type == declared->type &&
             rt_same_shape(&inputs[i], declared);
    }
    return ok || diag_error(context->log, "%s is damaged; compile the model again", path) ? inputs
                                                                                          : NULL;
}

bool bridge_prepare(board_client *client) {
    const compiler_context *context = client->link.context;
    const package *contents = client->contents;
    board_identity identity;
    if (!link_identify(&client->link, &identity))
        return false;
    if (identity.role != SERIAL_IS_STREAM ||
        identity.model != serial_stream_identity(context->pool, contents))
        return diag_error(context->log,
                          "the board holds another core; load this package's bitstream");
    board_sample known = {.pool = context->pool,
                          .label = "the package's known sample",
                          .inputs = known_inputs(context, contents),
                          .outputs =
                              ARENA_NEW(context->pool, rt_tensor, contents->graph->output_count)};
    if (!known.inputs || !bridge_run(client, &known))
        return false;
    context_show(context, "self-test passed\n");
    return true;
}
