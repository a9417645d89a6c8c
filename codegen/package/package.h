// A compiled model's folder. docs/package.md gives the format.
#pragma once

#include "base/files.h"
#include "codegen/package/plan.h"
#include "codegen/target/target.h"
#include "runtime/driver/custom.h"
#include "runtime/driver/image.h"
#include "runtime/driver/picture.h"

enum { PACKAGE_FORMAT = 1 };

// The user's C for custom operators. sim/custom_code.h builds and loads it.
typedef struct {
    name_list sources;   // paths of .c files, and of the .h files that they include
    name_list functions; // the operators' C symbols
} custom_code;

typedef struct {
    const char *name; // passes package_name_is_valid
    bool calibrated;  // false if the scales came from noise
    const rt_graph *graph;
    const layer_program *program;
    const rt_preprocessing *preprocessing; // one for each input; NULL to write the defaults
    custom_code custom;
    target where;
    core_config core;

    // Set by package_read alone.
    const char *folder;
    const char *weights_checksum;
    rt_image image;
    file_bytes image_file;
} package;

// What only writing needs.
typedef struct {
    const hardware_plan *plan;
    // One sample: the self-test's known input, which also sizes the driver's host memory.
    const rt_tensor *known_inputs;
    const rt_custom_function *functions; // from custom_code_load; or NULL
    // If not NULL, receives the integer model's outputs for that sample, with data in the pool.
    rt_tensor *known_outputs;
} package_parts;

// A C identifier of at most 48 characters that the driver does not use itself.
bool package_name_is_valid(const char *name);
// A valid name from any text, such as the stem of a model's file name.
const char *package_name_from(arena *pool, const char *words);

// Drops repeats and NULLs. Then checks that the names are fit for C and for a makefile, and that no
// two files share one.
bool custom_code_check(arena *pool, diag *log, custom_code *code);

// The contiguous memory that the driver asks for: the report's dram_bytes.
int64_t package_device_bytes(const hardware_plan *plan);

// Of the real weights, which tells a model from its retrained self.
const char *package_weights_checksum(arena *pool, const layer_program *program);

// Writes everything but the reports and the hardware. The caller commits the folder.
bool package_write(staged_folder *out, const package *contents, const package_parts *parts);

// Checks all that it reads. After success, end with package_close.
bool package_read(arena *pool, diag *log, const char *folder, package *result);
void package_close(package *contents); // harmless on a zeroed struct
