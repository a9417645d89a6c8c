#include "base/numbers.h"
#include "codegen/backends.h"
#include "codegen/package/stream/description.h"
#include "compiler/compiler.h"

#include <stdlib.h>

static void list_stream_ports(arena *pool, const stream_interface *streams,
                              synthesis_options *options) {
    static const char *const signals[] = {"tdata", "tvalid", "tlast", "tready"};
    core_port *ports = NULL;
    *ARENA_PUSH(pool, ports, options->port_count) = (core_port){.name = "aclk", .bits = 1};
    *ARENA_PUSH(pool, ports, options->port_count) = (core_port){.name = "aresetn", .bits = 1};
    for (int i = 0; i < streams->input_count + streams->output_count; i++) {
        const bool is_output = i >= streams->input_count;
        const stream_wire *wire =
            is_output ? &streams->outputs[i - streams->input_count] : &streams->inputs[i];
        for (int n = 0; n < COUNT_OF(signals); n++)
            *ARENA_PUSH(pool, ports, options->port_count) =
                (core_port){.name = arena_format(pool, "%s_%s", wire->signal, signals[n]),
                            .is_output = is_output != (n == COUNT_OF(signals) - 1),
                            .bits = n == 0 ? 8 * (int)stream_beat_bytes(wire) : 1};
    }
    options->ports = ports;
}

// Sets the estimate, and the top module's ports.
static bool describe_core(arena *pool, diag *log, measured_core *result,
                          synthesis_options *options) {
    const target *where = &result->where;
    if (where->architecture == ARCHITECTURE_STREAM) {
        const stream_interface *streams = streams_read(pool, log, where->package_folder);
        if (!streams)
            return false;
        result->estimated = streams->area;
        list_stream_ports(pool, streams, options);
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
    synthesis_options options = {.yosys = request->yosys ? request->yosys : "yosys",
                                 .nextpnr = request->nextpnr,
                                 .routes = !request->skips_routing,
                                 .seed = request->seed ? request->seed : 1};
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
    bool ok = synthesize(pool, log, where, request->package_folder, work.path, &options,
                         &result->measured) &&
              (!request->output || staged_commit(&work));
    staged_discard(&work);
    return ok;
}
