#include "codegen/stream/emit/buffers.h"

#include "base/numbers.h"
#include "codegen/stream/plan/area.h"

#include <inttypes.h>

static const char *tap_table(arena *pool, const stream_access *access, size_t field) {
    int64_t *values = ARENA_NEW(pool, int64_t, access->tap_count);
    for (int i = 0; i < access->tap_count; i++)
        values[i] = *(const int64_t *)(const void *)((const char *)&access->taps[i] + field);
    return table_literal(pool, values, access->tap_count);
}

static void print_padding(text *out, const stream_stage *stage, const stream_operand *operand,
                          const stream_access *access) {
    arena *pool = out->pool;
    const int bits = operand->format.bits;
    text_print(out,
               ", .SAMPLE_PARTS(%" PRId64 "), .PAD({%" PRId64
               "{%s}}), .POSITION_BITS(%d), .ROWS(%" PRId64 "), .COLUMNS(%" PRId64
               "), .ROW_JUMPS(%s), .COLUMN_JUMPS(%s), .TAP_ROWS(%s), .TAP_COLUMNS(%s)",
               access->sample_parts, access->part_lanes,
               number_literal(pool, operand->pad_value, bits), access_position_bits(stage, operand),
               operand->rows, operand->columns,
               table_literal(pool, access->row_jumps, access->levels + 1),
               table_literal(pool, access->column_jumps, access->levels + 1),
               tap_table(pool, access, offsetof(access_tap, row)),
               tap_table(pool, access, offsetof(access_tap, column)));
}

// Yields the signal that has the parts which it reads.
static const char *emit_buffer(emitter *out, const stream_stage *stage, int index) {
    arena *pool = out->pool;
    const stream_operand *operand = &stage->operands[index];
    const stream_stage *source = &out->design->stages[operand->source];
    const stream_access *access = &stage->folding.accesses[index];
    const buffer_word word = word_between(source->folding.lanes, access);
    const char *s = stage_prefix(out, stage), *from = stage_prefix(out, source);
    const char *parts = arena_format(pool, "%s_parts_%d", s, index);
    const int bits = operand->format.bits, entries = access->levels + 1;
    text parameters = {.pool = pool};
    text_print(
        &parameters,
        ".BEAT_BITS(%" PRId64 "), .BEATS(%" PRId64 "), .PARTS(%" PRId64 "), .DEPTH(%" PRId64
        "), .MEMORY(%d), .COUNT_BITS(%d), .LEVELS(%d), .COUNTS(%s), .JUMPS(%s), .RELEASES(%s), "
        ".FIRST_KEPT(%" PRId64 "), .FIRST_NEEDED(%" PRId64 "), .TAPS(%d), .TAP_STARTS(%s)",
        source->folding.lanes * bits, word.beats, word.parts, operand->depth,
        (int)choose_ram(&out->design->prices, operand->depth, word.lanes * bits).kind,
        access_count_bits(access, operand, word.parts), access->levels,
        table_literal(pool, access->counts, entries), table_literal(pool, access->jumps, entries),
        table_literal(pool, access->releases, entries), access->first_kept, access->first_needed,
        access->tap_count, tap_table(pool, access, offsetof(access_tap, part)));
    if (operand->padded)
        print_padding(&parameters, stage, operand, access);
    text_line(out->top, "wire [%" PRId64 ":0] %s;",
              access->tap_count * access->part_lanes * bits - 1, parts);
    print_instance(
        out->top, "o2r_stream_buffer", parameters.bytes,
        arena_format(pool, "%s_buffer_%d", s, index), true,
        arena_format(
            pool,
            ".room_o(%s_room_%d), .claim_i(%s_claim), .valid_i(%s_valid), .data_i(%s_data), "
            ".ready_o(%s_ready[%d]), .step_i(%s_step%s), .data_o(%s)",
            s, index, from, from, from, s, index, s,
            stage->folding.by_turns ? arena_format(pool, "[%d]", index) : "", parts));
    return parts;
}

static void print_picks(emitter *out, const stream_stage *stage, int index, const char *parts) {
    const stream_access *access = &stage->folding.accesses[index];
    const int bits = stage->operands[index].format.bits;
    const char *s = stage_prefix(out, stage);
    wiring wires = {.pool = out->pool};
    for (int64_t i = 0; i < access->pick_count; i++)
        wire_slice(&wires, parts, access->picks[i] * bits, bits);
    text_line(out->top, "wire [%" PRId64 ":0] %s_in_%d = %s;", access->pick_count * bits - 1, s,
              index, wiring_text(&wires));
    if (wires.done.count > 1 || access->pick_count != access->tap_count * access->part_lanes)
        text_line(out->top, "wire %s_unused_%d = |%s;", s, index, parts);
}

static void emit_turns(emitter *out, const stream_stage *stage) {
    arena *pool = out->pool;
    const char *s = stage_prefix(out, stage);
    const int64_t lanes = stage->folding.lanes;
    int64_t *lengths = ARENA_NEW(pool, int64_t, stage->owner_count / lanes);
    int64_t *sources = ARENA_NEW(pool, int64_t, stage->owner_count / lanes), turns = 0, longest = 0;
    for (int64_t at = 0; at < stage->owner_count; at += lanes) {
        if (at == 0 || stage->owners[at] != sources[turns - 1])
            sources[turns++] = stage->owners[at];
        longest = max64(longest, ++lengths[turns - 1]);
    }
    wiring words = {.pool = pool};
    for (int i = 0; i < stage->operand_count; i++)
        wire_text(&words, arena_format(pool, "%s_in_%d", s, i));
    print_instance(
        out->top, "o2r_stream_merge",
        arena_format(pool,
                     ".WIDTH(%" PRId64 "), .SOURCES(%d), .TURNS(%" PRId64 "), .LONGEST(%" PRId64
                     "), .LENGTHS(%s), .SOURCES_BY_TURN(%s)",
                     lanes * stage->format.bits, stage->operand_count, turns, longest,
                     table_literal(pool, lengths, turns), table_literal(pool, sources, turns)),
        arena_format(pool, "%s_merge", s), true,
        arena_format(pool,
                     ".ready_i(%s_ready), .room_i(%s_room), .step_o(%s_step), .claim_o(%s_claim), "
                     ".data_i(%s), .valid_o(%s_valid), .data_o(%s_data)",
                     s, s, s, s, wiring_text(&words), s, s));
}

static void emit_direct(emitter *out, const stream_stage *stage) {
    const int index = !is_streamed(stage->operands);
    const char *s = stage_prefix(out, stage);
    const char *from = stage_prefix(out, &out->design->stages[stage->operands[index].source]);
    text_line(out->top, "assign %s_room_%d = %s_room, %s_claim = %s_claim;", s, index, s, s, from);
    text_line(out->top, "wire %s_in_valid = %s_valid;", s, from);
    print_picks(out, stage, index, arena_format(out->pool, "%s_data", from));
}

void emit_operands(emitter *out, const stream_stage *stage) {
    arena *pool = out->pool;
    const char *s = stage_prefix(out, stage);
    if (stage->is_direct) {
        emit_direct(out, stage);
        return;
    }
    text_line(out->top, "wire [%d:0] %s_ready;", stage->operand_count - 1, s);
    text_line(out->top, "wire [%d:0] %s_step;",
              stage->folding.by_turns ? stage->operand_count - 1 : 0, s);
    for (int i = 0; i < stage->operand_count; i++)
        if (has_buffer(stage, i))
            print_picks(out, stage, i, emit_buffer(out, stage, i));
        else
            text_line(out->top, "assign %s_ready[%d] = 1'b1;", s, i);
    if (stage->folding.by_turns) {
        emit_turns(out, stage);
        return;
    }
    text_line(out->top, "wire %s_in_valid;", s);
    print_instance(out->top, "o2r_stream_issue",
                   arena_format(pool, ".FOLD(%" PRId64 ")", stage->folding.fold),
                   arena_format(pool, "%s_issue", s), true,
                   arena_format(pool,
                                ".ready_i(&%s_ready), .room_i(%s_room), .step_o(%s_step), "
                                ".claim_o(%s_claim), .valid_o(%s_in_valid)",
                                s, s, s, s, s));
}
