// Runs samples on a board, or on its simulator, through the serial port.
#include "base/clock.h"
#include "compiler/verbs/board/client.h"
#include "compiler/verbs/range_watch.h"
#include "compiler/verbs/support.h"
#include "ir/graph/state.h"
#include "sim/custom_code.h"

enum { LONGEST_REPLY = 16 << 20 }; // the firmware has no more memory

static bool run_samples(board_client *client, sample_set *samples, const char *folder,
                        board_result *result) {
    const compiler_context *context = client->link.context;
    const package *contents = client->contents;
    const int64_t count = samples_count(samples);
    rt_tensor *outputs = ARENA_NEW(context->pool, rt_tensor, contents->graph->output_count);
    range_watch watch = range_watch_start(context->pool, contents);
    board_summary *summary = &result->summary;
    summary->sample_count = count;
    summary->sample_cycles = contents->streams ? NULL : ARENA_NEW(context->pool, uint64_t, count);
    const double started_at = wall_seconds();
    results out;
    bool ok = results_begin(&out, context->pool, context->log, folder, contents->graph, samples);
    for (int64_t number = 0; ok && number < count; number++) {
        context_progress(context, (double)number, count);
        arena scratch = {0};
        const clip_tally clips = clip_tally_start(&scratch, contents->program);
        board_sample sample = {&scratch,
                               samples_label(samples, &scratch, number),
                               samples_read(samples, number),
                               &clips,
                               outputs,
                               0};
        ok = sample.inputs && (contents->streams ? bridge_run : firmware_run)(client, &sample) &&
             results_add(&out, number, outputs);
        range_watch_add(&watch, number, &clips);
        if (summary->sample_cycles)
            summary->sample_cycles[number] = sample.cycles;
        arena_release(&scratch);
    }
    summary->seconds = wall_seconds() - started_at;
    summary->is_exact = !client->was_rounded;
    ok = ok && results_add_file(&out, "board.json", board_report_json(context->pool, summary)) &&
         results_commit(&out);
    if (ok) {
        warn_of_clipping(context->pool, context->log, &watch, samples);
        result->outputs =
            (written_outputs){results_describe(&out, outputs, NULL), contents->graph->output_count};
    }
    staged_discard(&out.folder);
    return ok;
}

bool compiler_board(const compiler_context *context, const package *contents,
                    const board_request *request, board_result *result) {
    arena *pool = context->pool;
    *result = (board_result){.summary = {.is_exact = true}};
    if (contents->streams && request->firmware_path)
        return diag_error(context->log,
                          "a streaming core has no firmware: its model is in the bitstream");
    board_client client = {.link = {.context = context,
                                    .port = request->port,
                                    .patience_seconds = request->patience_seconds},
                           .contents = contents,
                           .net = {contents->graph, contents->program, rt_call_custom,
                                   custom_code_load(pool, context->log, &contents->custom)},
                           .state = graph_new_state(pool, contents->graph)};
    const bool has_samples = request->run.samples.count > 0;
    sample_set *samples =
        has_samples ? open_package_samples(context, contents, request->run.samples, false) : NULL;
    bool ok = client.net.custom_state && has_samples == (samples != NULL) &&
              link_open(&client.link, LONGEST_REPLY);
    if (ok) {
        ok = (contents->streams ? bridge_prepare(&client)
                                : firmware_prepare(&client, request->firmware_path)) &&
             (!samples || run_samples(&client, samples, request->run.output, result));
        link_close(&client.link);
    }
    samples_close(samples);
    return ok;
}
