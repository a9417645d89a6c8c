#include "codegen/backends.h"
#include "codegen/package/stream/description.h"
#include "compiler/compiler.h"

#include <stdlib.h>

// Sets the estimate, and the top module's ports.
static bool describe_core(arena *pool, diag *log, measured_core *result,
                          synthesis_options *options) {
    const target *where = &result->where;
    if (where->architecture == ARCHITECTURE_STREAM) {
        const stream_interface *streams = streams_read(pool, log, where->package_folder);
        if (!streams)
            return false;
        result->estimated = streams->area;
        options->ports = stream_ports(pool, stream_buses_of(pool, streams), &options->port_count);
        return true;
    }
    core_config core;
    if (!backend_of(where)->target_core(log, where, where->shape.activation_bits, &core))
        return false;
    result->estimated = estimate_core(where, &core).used;
    options->ports = core_ports(pool, &where->shape, &options->port_count);
    return true;
}

bool compiler_synth(const compiler_context *context, const synth_request *request,
                    measured_core *result) {
    arena *pool = context->pool;
    diag *log = context->log;
    synthesis_options options = {.yosys = request->yosys,
                                 .nextpnr = request->nextpnr,
                                 .routing = {request->seed ? request->seed : 1, request->stops}};
    const char *temporary = getenv("TMPDIR");
    const char *unkept =
        path_join(pool, temporary && *temporary ? temporary : "/tmp", "onnx2rtl-synth");
    const target *where = &result->where;
    staged_folder work = {0};
    if (!target_load_package(pool, log, request->package_folder, &result->where) ||
        !describe_core(pool, log, result, &options) ||
        !staged_begin(&work, pool, log, request->output ? request->output : unkept, "synthesis")) {
        staged_discard(&work);
        return false;
    }
    diag_note(log, "synthesizing for %s; this takes minutes", family_names[where->family]);
    bool ok = synthesize(&(tool_job){pool, log, where, work.path}, request->package_folder,
                         &options, &result->measured) &&
              (!request->output || staged_commit(&work));
    staged_discard(&work);
    return ok;
}
