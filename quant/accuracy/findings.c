// What an error analysis means for the user.
#include "quant/accuracy/analysis.h"

#include <inttypes.h>

bool program_is_narrow(const layer_program *program) {
    bool narrow = program->activation_bits == 8;
    for (int i = 0; i < program->layer_count; i++)
        narrow |=
            layer_has_weights(&program->layers[i]) && program->layers[i].fixed.weight_bits == 8;
    for (int i = 0; i < program->buffer_count; i++)
        narrow |= program->buffers[i].given_bits == 8;
    return narrow;
}

bool analysis_is_poor(const error_analysis *analysis, const layer_program *program) {
    const bool narrow = program_is_narrow(program);
    if (!narrow || analysis->headline_output < 0)
        return analysis->grade_db < (narrow ? POOR_8_BIT_DB : POOR_16_BIT_DB);
    // Eight bits often leave little of a channel that hardly varies, but must leave something.
    bool poor = false;
    for (int i = 0; i < analysis->output_count; i++) {
        output_error error = analysis->outputs[i];
        error.worst_channel_db += POOR_8_BIT_DB - LOST_CHANNEL_DB;
        poor |= error.is_judged && output_grade(&error) < POOR_8_BIT_DB;
    }
    return poor;
}

// Whether a figure gives a wrong idea of a lower one: it is far higher, or passes a bar that the
// other misses.
static bool hides(double shown_db, double lower_db) {
    enum { NOTABLE_DB = 10 };
    const double bar_db = lower_db < POOR_8_BIT_DB ? POOR_8_BIT_DB : POOR_16_BIT_DB;
    return lower_db < bar_db && shown_db >= fmin(lower_db + NOTABLE_DB, bar_db);
}

const char *analysis_weakness(arena *pool, const error_analysis *analysis,
                              const char *const *output_names) {
    if (!hides(analysis->headline_db, analysis->grade_db))
        return NULL;
    const output_error *error = &analysis->outputs[analysis->graded_output];
    const char *name = output_names[analysis->graded_output];
    if (error->worst_channel_db == analysis->grade_db &&
        hides(error->median_db, analysis->grade_db))
        return arena_format(pool, "%.1f dB in channel %" PRId64 " (on axis %d) of '%s'",
                            error->worst_channel_db, error->worst_channel, error->channel_axis,
                            name);
    return arena_format(pool,
                        "%.1f dB on the median sample and %.1f dB on the worst, number %" PRId64,
                        error->median_db, error->worst_sample_db, error->worst_sample);
}

int analysis_worst_layers(const error_analysis *analysis, const layer_program *program, int *layers,
                          int most) {
    int count = 0;
    for (int i = 0; i < program->layer_count && analysis->has_layers; i++) {
        double own = analysis->layers[i].own_sqnr_db;
        const layer_buffer *output = &program->buffers[program->layers[i].output.buffer];
        if (own >= EXACT_DB || output->holds_indices || output->scale == output->given_scale)
            continue;
        int place = count < most ? count++ : most;
        for (; place > 0 && analysis->layers[layers[place - 1]].own_sqnr_db > own; place--)
            if (place < most)
                layers[place] = layers[place - 1];
        if (place < most)
            layers[place] = i;
    }
    return count;
}

const char *error_cause_name(error_cause cause) {
    static const char *const names[] = {[CAUSE_ROUNDING] = "rounding",
                                        [CAUSE_CLIPPING] = "clipping",
                                        [CAUSE_WEIGHTS] = "weights",
                                        [CAUSE_TABLE] = "table"};
    return names[cause];
}

const char *analysis_diagnosis(arena *pool, const error_analysis *analysis,
                               const layer_program *program, int index) {
    const ir_layer *layer = &program->layers[index];
    const layer_error *error = &analysis->layers[index];
    const layer_buffer *output = &program->buffers[layer->output.buffer];
    if (error->cause == CAUSE_CLIPPING)
        return arena_format(pool,
                            "%.2g%% of its results pass the range of tensor '%s', and are clipped",
                            100 * error->clipped_share, output->name);
    if (error->cause == CAUSE_TABLE)
        return "its table follows the function loosely, or ends too soon";
    if (error->cause == CAUSE_WEIGHTS)
        return layer->fixed.weight_bits == 8
                   ? "its int8 weights are too coarse"
                   : "its terms nearly cancel, which magnifies the rounding of its weights";
    return arena_format(pool, "most of its results are small beside the range of tensor '%s'",
                        output->name);
}
