// A target: the device, its bus and clock, and the shape of the core to build for it.
#pragma once

#include "base/arena.h"
#include "base/diag.h"
#include "base/text.h"
#include "codegen/target/core.h"
#include "codegen/target/memory.h"
#include "codegen/target/resources.h"

#include <stdint.h>

#define DEFAULT_TARGET "pynq-z2"
#define TARGET_FILE "target.yaml" // in a package

enum { REGISTER_WINDOW_BYTES = 0x10000, MOST_INTERVAL = 1 << 24 };

// The processing system that the integration files connect the core to. Stored by name.
typedef enum {
    PROCESSOR_NONE,
    PROCESSOR_ZYNQ7,
    PROCESSOR_ZYNQMP,
    PROCESSOR_COUNT
} target_processor;

extern const char *const processor_names[]; // ended by NULL

// Which back end builds the core. Stored by name.
typedef enum { ARCHITECTURE_TILED, ARCHITECTURE_STREAM, ARCHITECTURE_COUNT } target_architecture;

extern const char *const architecture_names[]; // ended by NULL

typedef struct {
    const char *source;         // the file or the built-in name, for messages
    const char *package_folder; // of the package whose core this is, or NULL
    const char *name;
    const char *description;
    target_architecture architecture;
    int64_t interval; // the most clocks a sample that a streaming core may take; 0 for its fastest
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

// `name` is a built-in target's, or a YAML file's path. The back end judges the shape.
bool target_load(arena *pool, diag *log, const char *name, target *result);

// The target that a package was compiled for, with `shape` fixed to exactly its core. This is how
// `compile --core` gets its target; shape.activation_bits is then the precision to default to.
bool target_load_package(arena *pool, diag *log, const char *package_folder, target *result);

// For a package's target: warns if its core, as built, is likely to be refused by the memory.
void target_warn_of_built_core(diag *log, const target *where);

// The names of the built-in targets, in order.
const char **target_builtin_names(arena *pool, int *count);

// A target file that fixes this core.
void target_print(text *out, const target *where, const core_config *core);

// The same, with what else target_load_package needs to know of a core that has been built.
void target_print_for_package(text *out, const target *where, const core_config *core);
