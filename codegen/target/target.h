// A target: the device, its bus and clock, and the shape of the core to build for it.
#pragma once

#include "base/arena.h"
#include "base/diag.h"
#include "base/text.h"
#include "codegen/target/memory.h"
#include "codegen/target/resources.h"

#define DEFAULT_TARGET "pynq-z2"
#define TARGET_FILE "target.yaml" // in a package

enum { REGISTER_WINDOW_BYTES = 0x10000 };

// The processing system that the integration files connect the core to. Stored by name.
typedef enum {
    PROCESSOR_NONE,
    PROCESSOR_ZYNQ7,
    PROCESSOR_ZYNQMP,
    PROCESSOR_COUNT
} target_processor;

extern const char *const processor_names[]; // ended by NULL

typedef struct {
    const char *name;
    const char *description;
    fpga_family family;
    target_processor processor;
    const char *part;  // the vendor's name for the device, or ""
    const char *board; // Vivado's name for the board, or ""
    double clock_mhz;  // assumed, not measured
    int64_t register_address;
    int64_t contiguous_bytes; // what a board can be expected to allocate; 0 if not stated
    memory_timing memory;
    resources device; // 0 where not stated
    resources budget; // limits from which to choose a shape; 0 where not stated
    // Zero fields are derived. Buffer sizes are for 16 bits, unless activation_bits is set: the
    // core is then fixed, and is used as it stands or not at all. `units` are those kept whether
    // or not a model uses them.
    core_config shape;
} target;

// `name` is a built-in target's, or a YAML file's path.
bool target_load(arena *pool, diag *log, const char *name, target *result);

// The target that a package was compiled for, with `shape` fixed to exactly its core. This is how
// `compile --core` gets its target; shape.activation_bits is then the precision to default to.
bool target_load_package(arena *pool, diag *log, const char *package_folder, target *result);

// The names of the built-in targets, in order.
const char **target_builtin_names(arena *pool, int *count);

// Whether the shape, with its defaults, makes a legal core. `source` labels the messages.
bool target_check_shape(diag *log, const char *source, const target *where);

// The core that has at least these units, before a model is known. Under a budget it is the
// largest that fits. Says why if a fixed core lacks a unit or has another precision.
bool target_core(diag *log, const target *where, int activation_bits, unsigned units,
                 core_config *result);

// The core to compile a program for. Under a budget it is the fastest that fits, named in a note.
bool target_choose_core(diag *log, const target *where, int activation_bits,
                        const layer_program *program, core_config *result);

// Warns if the core is estimated not to fit the device, or the model the contiguous memory.
void target_warn_if_over(diag *log, const target *where, const core_config *core,
                         int64_t dram_bytes);

// A target file that fixes this core.
void target_print(text *out, const target *where, const core_config *core);
