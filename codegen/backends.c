#include "codegen/backends.h"

#include "base/embedded.h"
#include "base/files.h"
#include "base/numbers.h"
#include "codegen/boards/integration.h"
#include "codegen/boards/ports.h"
#include "codegen/stream/backend.h"
#include "codegen/tiled/backend.h"

#include <string.h>

static const backend *const backends[ARCHITECTURE_COUNT] = {
    [ARCHITECTURE_TILED] = &tiled_backend, [ARCHITECTURE_STREAM] = &stream_backend};

const backend *backend_of(const target *where) {
    return backends[where->architecture];
}

void warn_if_over_target(diag *log, const target *where, const core_config *core,
                         int64_t dram_bytes) {
    resources used = estimate_core(where, core).used;
    resource_kind kind = resources_first_excess(&used, &where->device);
    if (kind != RESOURCE_COUNT)
        diag_warning(log,
                     "the core takes an estimated %g %s, and the device of %s has %g; choose a "
                     "smaller shape, or give the target a budget",
                     used.amount[kind], resource_label(kind), where->name,
                     where->device.amount[kind]);
    if (where->contiguous_bytes && dram_bytes > where->contiguous_bytes)
        diag_warning(log,
                     "the model needs %.1f MiB of contiguous memory, and %s is expected to offer "
                     "%.1f MiB; use 8-bit weights, or reserve more (cma= on Linux's command line) "
                     "and raise contiguous_bytes in the target",
                     (double)dram_bytes / 0x1p20, where->name,
                     (double)where->contiguous_bytes / 0x1p20);
}

// The files of the earlier package's list and no others, as a vendor's tool may have left more
// there.
static bool copy_rtl(arena *pool, diag *log, const char *from, const char *to) {
    enum { LIMIT_FILE_BYTES = 64 << 20 };
    file_bytes list;
    if (!file_read(pool, log, path_join(pool, from, RTL_FILE_LIST), LIMIT_FILE_BYTES, &list) ||
        !folder_create(log, to))
        return false;
    char *names = arena_format(pool, "%s\n" RTL_FILE_LIST "\ncomponent.xml", list.bytes),
         *rest = NULL;
    for (char *name = strtok_r(names, "\r\n", &rest); name; name = strtok_r(NULL, "\r\n", &rest)) {
        file_bytes file;
        if (strchr(name, '/'))
            return diag_error(log,
                              "%s/" RTL_FILE_LIST " names '%s', which is not a file of that folder",
                              from, name);
        if (!file_read(pool, log, path_join(pool, from, name), LIMIT_FILE_BYTES, &file) ||
            !file_write(log, path_join(pool, to, name), file.bytes, file.length))
            return false;
    }
    return true;
}

static bool write_integration(arena *pool, diag *log, const target *where, const core_config *core,
                              const hardware_plan *plan, int64_t dram_bytes, const char *folder) {
    const bool is_xilinx = family_is_xilinx(where->family), is_tiled = !plan->streams;
    const bool has_processor = where->processor != PROCESSOR_NONE;
    text clock = {.pool = pool}, script = clock, tree = clock, component = clock;
    print_clock_constraint(&clock, where);
    if (is_xilinx)
        print_vivado_script(&script, where, core, stream_buses_of(pool, plan->streams));
    if (is_tiled && has_processor)
        print_device_tree(&tree, where, core, dram_bytes);
    if (is_tiled && !has_processor)
        text_print(&component, "%s",
                   embedded_find("codegen/boards/templates/" LITEX_COMPONENT)->bytes);
    const struct {
        const char *name;
        const text *contents;
    } files[] = {
        {is_xilinx                      ? "clock.xdc"
         : where->family == FAMILY_ECP5 ? "clock.lpf"
                                        : "clock.pcf",
         &clock},
        {"vivado.tcl", &script},
        {"onnx2rtl.dts", &tree},
        {LITEX_COMPONENT, &component},
    };
    for (int i = 0; i < COUNT_OF(files); i++)
        if (files[i].contents->length &&
            !text_write_in(log, folder, files[i].name, files[i].contents))
            return false;
    return true;
}

bool emit_hardware(arena *pool, diag *log, const target *where, const core_config *core,
                   const hardware_plan *plan, int64_t dram_bytes, const char *package_folder) {
    const char *rtl = path_join(pool, package_folder, "rtl"), *earlier = where->package_folder;
    text fixed = {.pool = pool};
    target_print_for_package(&fixed, where, core);
    return text_write_in(log, package_folder, TARGET_FILE, &fixed) &&
           (earlier ? copy_rtl(pool, log, path_join(pool, earlier, "rtl"), rtl)
                    : backend_of(where)->emit(pool, log, core, plan, rtl)) &&
           write_integration(pool, log, where, core, plan, dram_bytes,
                             path_join(pool, package_folder, "integration"));
}
