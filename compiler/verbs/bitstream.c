// Takes a package to a board's bitstream, by the flow that suits its target.
#include "base/clock.h"
#include "codegen/backends.h"
#include "codegen/bitstream/open_flow.h"
#include "codegen/bitstream/vivado_flow.h"
#include "compiler/compiler.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

// Within the output folder, where its logs outlast a failure.
#define WORK_FOLDER "onnx2rtl-work"

// A package of an earlier release has older scripts than today's flows need.
static bool describe_core(const flow *work, measured_core *design) {
    const tool_job *tools = &work->tools;
    const package *contents = work->contents;
    const target *where = &contents->where;
    const hardware_plan plan = {.streams = contents->streams};
    core_config core = {0};
    if (!contents->streams &&
        !backend_of(where)->target_core(tools->log, where, where->shape.activation_bits, &core))
        return false;
    design->estimated = estimate_planned_core(where, &core, &plan).used;
    return emit_hardware(tools->pool, tools->log, where, &core, &plan, 0,
                         path_join(tools->pool, tools->folder, WORK_PACKAGE));
}

static bool stage(staged_folder *out, const char *work_folder, const char *name) {
    const char *from = path_join(out->pool, work_folder, name);
    name_list inside = {0};
    if (path_is_folder(from)) {
        bool ok = folder_list(out->pool, out->log, from, &inside);
        for (int i = 0; ok && i < inside.count; i++)
            ok = stage(out, work_folder, path_join(out->pool, name, inside.names[i]));
        return ok;
    }
    file_bytes file = {0};
    const bool ok =
        file_map(out->log, from, &file) && staged_write(out, name, file.bytes, file.length);
    file_unmap(&file);
    return ok && (strcmp(name, SIMULATOR_FILE) != 0 ||
                  chmod(path_join(out->pool, out->path, name), 0755) == 0 ||
                  diag_error(out->log, "cannot make '%s' a program: %s", name, strerror(errno)));
}

// The firmware is an output of its own, so that making it again keeps the bitstream beside it.
static bool deliver(const flow *work, const built_bitstream *built, bool is_firmware) {
    const tool_job *tools = &work->tools;
    const char *kind = is_firmware                      ? "firmware"
                       : built->goal == MAKES_SIMULATOR ? "simulator"
                                                        : "bitstream";
    staged_folder out = {0};
    bool ok = staged_begin(&out, tools->pool, tools->log, built->output, kind);
    for (int i = 0; ok && i < work->products.count; i++)
        if (is_firmware == (strcmp(work->products.names[i], FIRMWARE_FILE) == 0))
            ok = stage(&out, tools->folder, work->products.names[i]);
    if (ok && !is_firmware && built->goal == MAKES_BITSTREAM) {
        text report = {.pool = tools->pool};
        synthesis_report_print_json(&report, &built->design);
        ok = staged_write(&out, "bitstream.json", report.bytes, report.length);
    }
    ok = ok && staged_commit(&out);
    staged_discard(&out);
    return ok;
}

bool compiler_bitstream(const compiler_context *context, const package *contents,
                        const bitstream_request *request, built_bitstream *result) {
    arena *pool = context->pool;
    diag *log = context->log;
    const double started_at = wall_seconds();
    const open_board *board = open_board_of(&contents->where);
    *result = (built_bitstream){.design.where = contents->where,
                                .goal = request->options.goal,
                                .package_folder = contents->folder,
                                .output = request->output};
    if (!board && contents->where.processor == PROCESSOR_NONE)
        return diag_error(
            log,
            "the target %s names no board that a whole design can be made for; compile for "
            "ulx3s, icebreaker or a Zynq board, or put rtl/ in a design of your own",
            contents->where.name);
    if (!request->output[0])
        return diag_error(log, "the name of the output folder is empty");
    // The serial line is far slower than the core, so a PLL would gain nothing.
    if (board && contents->streams)
        result->design.where.clock_mhz = board->oscillator_mhz;
    flow work = {
        .tools = {pool, log, &result->design.where, path_join(pool, request->output, WORK_FOLDER)},
        .contents = contents,
        .options = &request->options};
    folder_remove(work.tools.folder);
    if (!folder_create(log, work.tools.folder) || !describe_core(&work, &result->design) ||
        !(board ? run_open_flow(&work, board) : run_vivado_flow(&work)))
        return false;
    result->design.measured = work.measured;
    result->loader_board = work.loader_board;
    result->is_built = flow_has_succeeded(&work);
    result->seconds = wall_seconds() - started_at;
    return !result->is_built ||
           ((result->goal == MAKES_FIRMWARE || deliver(&work, result, false)) &&
            (!flow_has_product(&work, FIRMWARE_FILE) || deliver(&work, result, true)));
}
