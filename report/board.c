#include "report/board.h"

#include "report/format/json.h"

#include <inttypes.h>

void board_report_print(text *out, const board_summary *summary) {
    if (summary->sample_count == 0)
        return;
    text_print(out, "%" PRId64 " sample%s in %.1f s, equal to the integer model %s\n",
               summary->sample_count, summary->sample_count == 1 ? "" : "s", summary->seconds,
               summary->is_exact ? "to the bit" : "but for the rounding of host nodes");
    uint64_t cycles = 0;
    for (int64_t i = 0; summary->sample_cycles && i < summary->sample_count; i++)
        cycles += summary->sample_cycles[i];
    if (summary->sample_cycles)
        text_print(out, "the core counted %.0f cycles a sample\n",
                   (double)cycles / (double)summary->sample_count);
}

const char *board_report_json(arena *pool, const board_summary *summary) {
    json_t *cycles = summary->sample_cycles ? json_array() : NULL;
    for (int64_t i = 0; cycles && i < summary->sample_count; i++)
        json_array_append_new(cycles, json_integer((json_int_t)summary->sample_cycles[i]));
    return json_text(pool,
                     json_pack("{s:i, s:I, s:b, s:o?, s:f}", "version", 1, "samples",
                               (json_int_t)summary->sample_count, "bit_exact", summary->is_exact,
                               "sample_cycles", cycles, "seconds", summary->seconds));
}
