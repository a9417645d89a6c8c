#include "codegen/bitstream/litex.h"

#include "codegen/boards/integration.h"
#include "runtime/serial/protocol.h"

#include <math.h>
#include <string.h>

#define TEMPLATES "codegen/bitstream/templates/"
#define SYSTEM_SCRIPT "ulx3s_system.py"
#define FIRMWARE_SOURCES "runtime/firmware/"
#define COMPONENT_FOLDER "codegen/boards/templates/"

// runtime/firmware/Makefile halves the SDRAM. Code and the stack take the rest of each half.
enum { HALF_MEBIBYTES = 15 };

static const char litex_hint[] =
    "pip install litex==2024.12 litedram==2024.12 litex-boards==2023.12 migen==0.10.0 "
    "pythondata-cpu-vexriscv";
static const tool compiler = {
    "riscv64-unknown-elf-gcc",
    "sudo apt install gcc-riscv64-unknown-elf picolibc-riscv64-unknown-elf"};
static const tool make = {"make", "sudo apt install make"};

static tool python_of(const flow *work) {
    return (tool){work->options->python ? work->options->python : "python3",
                  "sudo apt install python3"};
}

bool litex_model_fits(const flow *work) {
    const package *contents = work->contents;
    const rt_image *image = &contents->image;
    const int64_t written =
        rt_device_bytes((int64_t)image->core.length, image->work_bytes) + image->host_bytes;
    const double mebibytes = fmax((double)written, (double)contents->image_file.length) / 0x1p20;
    return mebibytes <= HALF_MEBIBYTES ||
           diag_error(work->tools.log,
                      "the model needs %.1f MiB of memory, and the firmware has room for %d; "
                      "--precision int8 about halves that",
                      mebibytes, HALF_MEBIBYTES);
}

// For what a tool must be able to find, which it tells only by failing.
static bool has_library(const flow *work, tool which, const char *const *probe, const char *name,
                        const char *install_hint) {
    tool_job quiet = work->tools;
    quiet.log = &(diag){0};
    return tool_is_installed(&work->tools, which) &&
           (tool_run(&quiet, which, probe) ||
            diag_error(work->tools.log, "'%s' cannot find %s; to install it: %s", which.program,
                       name, install_hint));
}

bool litex_tools_are_installed(const flow *work) {
    static const char *const imports[] = {
        "-c", "import litex, litedram, litex_boards, migen, pythondata_cpu_vexriscv", NULL};
    static const char *const specs[] = {"--specs=picolibc.specs", "-E", "-xc", "/dev/null", NULL};
    const bool has_litex = has_library(work, python_of(work), imports, "LiteX", litex_hint);
    const bool has_libc = has_library(work, compiler, specs, "picolibc", compiler.install_hint);
    return tool_is_installed(&work->tools, make) && has_litex && has_libc;
}

static bool run_script(const flow *work, const char *form) {
    arena *pool = work->tools.pool;
    const target *where = work->tools.where;
    return TOOL_RUN(&work->tools, python_of(work), SYSTEM_SCRIPT, form, "--part", where->part,
                    "--hertz", arena_format(pool, "%.0f", where->clock_mhz * 1e6), "--baud",
                    arena_format(pool, "%d", SERIAL_BAUD));
}

static bool unpack_sources(const flow *work) {
    return flow_unpack(work, TEMPLATES SYSTEM_SCRIPT, strlen(TEMPLATES), ".") &&
           flow_unpack(work, COMPONENT_FOLDER LITEX_COMPONENT, strlen(COMPONENT_FOLDER), ".") &&
           flow_unpack(work, FIRMWARE_SOURCES "Makefile", strlen(FIRMWARE_SOURCES), "firmware") &&
           flow_unpack(work, FIRMWARE_SOURCES, 0, "firmware") &&
           flow_unpack(work, "runtime/serial/", 0, "firmware") &&
           flow_unpack(work, "runtime/onnx2rtl.h", 0, "firmware");
}

// Sources alone, since the user may have built the driver for another processor in its folder.
static bool copy_driver(const flow *work, const char *name) {
    const tool_job *tools = &work->tools;
    const char *from = path_join(tools->pool, work->contents->folder, name);
    const char *suffix = strrchr(name, '.');
    if (suffix && (strcmp(suffix, ".o") == 0 || strcmp(suffix, ".a") == 0))
        return true;
    if (!path_is_folder(from)) {
        file_bytes file = {0};
        const bool ok = file_read(tools->pool, tools->log, from, 1 << 28, &file);
        return ok &&
               text_write_in(tools->log, path_join(tools->pool, tools->folder, WORK_PACKAGE), name,
                             &(text){.pool = tools->pool,
                                     .bytes = (char *)file.bytes,
                                     .length = file.length});
    }
    name_list inside = {0};
    bool ok = folder_list(tools->pool, tools->log, from, &inside);
    for (int i = 0; ok && i < inside.count; i++)
        ok = copy_driver(work, path_join(tools->pool, name, inside.names[i]));
    return ok;
}

bool litex_write_system(flow *work) {
    flow_step(work, "making the system with LiteX");
    if (!unpack_sources(work) || !run_script(work, "board"))
        return false;
    flow_step(work, "building the firmware");
    flow_add_product(work, FIRMWARE_FILE);
    return copy_driver(work, "driver") &&
           TOOL_RUN(&work->tools, make, "--silent", "--jobs=4", "-C", "firmware",
                    path_join(work->tools.pool, "..", FIRMWARE_FILE),
                    arena_format(work->tools.pool, "NAME=%s", work->contents->name));
}

bool litex_write_simulation(const flow *work) {
    return run_script(work, "simulation");
}
