// Reads and prints target files.
#include "codegen/target/target.h"

#include "base/embedded.h"
#include "base/files.h"
#include "base/numbers.h"
#include "base/spelling.h"
#include "base/yaml.h"

#include <string.h>

#define BUILTIN_FOLDER "hw/targets/"
#define SUFFIX ".yaml"

enum { FORMAT_VERSION = 2, LIMIT_FILE_BYTES = 1 << 20 };

typedef struct {
    target value;
    int version;
    const char *extends;
    yaml_list units;
    core_config plain_core; // of a built-in target: see sizes_plain_core
} target_file;

const char *const processor_names[] = {"none", "zynq7", "zynqmp", NULL};
const char *const architecture_names[] = {"tiled", "stream", NULL};

#define TIMING(key, limit)                                                                         \
    { #key, YAML_INT, offsetof(memory_timing, key), .least = 1, .most = (limit) }
static const yaml_field memory_fields[] = {
    TIMING(read_latency, MOST_MEMORY_LATENCY),
    TIMING(write_latency, MOST_MEMORY_LATENCY),
    TIMING(outstanding_bursts, MOST_OUTSTANDING_BURSTS),
    {"idle_one_in", YAML_INT, offsetof(memory_timing, idle_one_in), .most = 1 << 24},
    TIMING(beat_cycles, MOST_MEMORY_LATENCY),
    {"turn_cycles", YAML_INT, offsetof(memory_timing, turn_cycles), .most = MOST_MEMORY_LATENCY},
    {0},
};

#define AMOUNT(key, kind)                                                                          \
    { key, YAML_REAL, offsetof(resources, amount[kind]), .least = 1, .most = 1e9 }
static const yaml_field resource_fields[] = {
    AMOUNT("luts", RESOURCE_LUTS),   AMOUNT("flip_flops", RESOURCE_FLIP_FLOPS),
    AMOUNT("dsps", RESOURCE_DSPS),   AMOUNT("block_rams", RESOURCE_BLOCK_RAMS),
    AMOUNT("urams", RESOURCE_URAMS), {0},
};

static const yaml_field unit_field = {.key = "unit", .kind = YAML_CHOICE, .choices = unit_names};

#define FIELD(name, type) .key = #name, .kind = (type), .offset = offsetof(target_file, value.name)
#define SHAPE(name, type)                                                                          \
    .key = #name, .kind = (type), .offset = offsetof(target_file, value.shape.name)
static const yaml_field general_fields[] = {
    {"version", YAML_INT, offsetof(target_file, version), .least = 1, .most = FORMAT_VERSION},
    {.key = "extends", .kind = YAML_TEXT, .offset = offsetof(target_file, extends)},
    {FIELD(name, YAML_TEXT)},
    {FIELD(description, YAML_TEXT)},
    {FIELD(architecture, YAML_CHOICE), .choices = architecture_names},
    {FIELD(family, YAML_CHOICE), .choices = family_names},
    {FIELD(processor, YAML_CHOICE), .choices = processor_names},
    {FIELD(part, YAML_TEXT)},
    {FIELD(board, YAML_TEXT)},
    {FIELD(clock_mhz, YAML_REAL), .least = 1, .most = 2000},
    {FIELD(register_address, YAML_INT64), .most = 0x1p48},
    {FIELD(contiguous_bytes, YAML_INT64), .most = 0x1p48},
    {FIELD(memory, YAML_STRUCT), .fields = memory_fields},
    {FIELD(device, YAML_STRUCT), .fields = resource_fields},
    {FIELD(budget, YAML_STRUCT), .fields = resource_fields},
    {SHAPE(paired, YAML_BOOL)},
    {SHAPE(descriptor_format, YAML_INT), .least = 1, .most = 1 << 24},
    {"units", YAML_LIST, offsetof(target_file, units), .fields = &unit_field,
     .item_bytes = sizeof(int)},
};

// The back end has the parameters' real limits, which depend on one another.
static void add_parameter_fields(yaml_field *fields, size_t offset) {
    for (int i = 0; i < CORE_PARAMETER_COUNT; i++) {
        const core_parameter *row = &core_parameters[i];
        fields[i] = (yaml_field){row->name, YAML_INT, offset + row->offset,
                                 .least = !row->may_be_zero, .most = 1 << 24};
    }
}

static const yaml_field *target_fields(arena *pool) {
    enum { COUNT = COUNT_OF(general_fields) + CORE_PARAMETER_COUNT };
    yaml_field *fields = ARENA_NEW(pool, yaml_field, COUNT + 2);
    yaml_field *plain = ARENA_NEW(pool, yaml_field, CORE_PARAMETER_COUNT + 1);
    memcpy(fields, general_fields, sizeof general_fields);
    add_parameter_fields(fields + COUNT_OF(general_fields), offsetof(target_file, value.shape));
    add_parameter_fields(plain, 0);
    fields[COUNT] =
        (yaml_field){"plain_core", YAML_STRUCT, offsetof(target_file, plain_core), .fields = plain};
    return fields;
}

const char **target_builtin_names(arena *pool, int *count) {
    const char **names = NULL;
    *count = 0;
    for (const embedded_file *file = NULL; (file = embedded_next(BUILTIN_FOLDER, file));) {
        const char *name = file->path + strlen(BUILTIN_FOLDER);
        *ARENA_PUSH(pool, names, *count) =
            arena_format(pool, "%.*s", (int)(strlen(name) - strlen(SUFFIX)), name);
    }
    return names;
}

static bool find_builtin(arena *pool, const char *name, file_bytes *source) {
    const embedded_file *file = embedded_find(arena_format(pool, BUILTIN_FOLDER "%s" SUFFIX, name));
    if (file)
        *source = (file_bytes){file->bytes, embedded_size(file)};
    return file != NULL;
}

static const char *builtin_advice(arena *pool, const char *name) {
    int count = 0;
    const char **names = target_builtin_names(pool, &count);
    return spelling_advice(pool, name, names, count);
}

static unsigned units_of(yaml_list list) {
    unsigned units = 0;
    for (int i = 0; i < list.count; i++) {
        int choice = ((const int *)list.items)[i];
        if (choice <= UNIT_COUNT)
            units |= choice == UNIT_COUNT ? UNIT_ALL : 1U << choice;
    }
    return units;
}

// Reads a file over what `file` already holds.
static bool overlay(arena *pool, diag *log, const char *label, file_bytes source,
                    target_file *file) {
    return yaml_read_bytes(pool, log, label, source.bytes, source.length, target_fields(pool),
                           file);
}

// Whether a file gives sizes to a core of one pixel lane, one product to a DSP and one port, as
// files did before a core could have more. Those sizes need not suit a built-in target's own core.
static bool sizes_plain_core(const core_config *shape) {
    bool sizes = false;
    for (int i = 0; i < CORE_PARAMETER_COUNT; i++) {
        if (core_value(shape, i) && core_parameters[i].since_format > 1)
            return false;
        sizes |=
            core_value(shape, i) && i != PARAMETER_address_bits && i != PARAMETER_axi_protection;
    }
    return sizes;
}

static void take_plain_core(target_file *file) {
    for (int i = 0; i < CORE_PARAMETER_COUNT; i++)
        if (!core_parameters[i].of_board || core_parameters[i].since_format > 1 ||
            core_value(&file->plain_core, i))
            core_set(&file->value.shape, i, core_value(&file->plain_core, i));
    file->value.shape.paired = true;
}

static bool inherit(arena *pool, diag *log, const char *label, const target_file *own,
                    target_file *file) {
    file_bytes source;
    if (!find_builtin(pool, own->extends, &source))
        return diag_error(log, "%s: 'extends' names a built-in target, and '%s' is none; %s", label,
                          own->extends, builtin_advice(pool, own->extends));
    const char *name = file->value.name;
    if (!overlay(pool, log, own->extends, source, file))
        return false;
    if (sizes_plain_core(&own->value.shape))
        take_plain_core(file);
    file->value.name = name;
    file->value.description = "";
    // A budget stands in place of the inherited array and buffers. The bus is the board's.
    for (int i = 0; i < CORE_PARAMETER_COUNT; i++)
        if (resources_stated(&own->value.budget) && !core_parameters[i].of_board)
            core_set(&file->value.shape, i, 0);
    return true;
}

// These go into Tcl scripts and tools' arguments.
static bool check_vendor_name(diag *log, const char *label, const char *key, const char *name) {
    static const char allowed[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
                                  "0123456789-_.:";
    if (name[strspn(name, allowed)] == '\0')
        return true;
    return diag_error(log, "%s: %s is '%s'; it may hold only letters, digits and - _ . :", label,
                      key, name);
}

static bool check_board(diag *log, const char *label, const target *where) {
    if (!check_vendor_name(log, label, "part", where->part) ||
        !check_vendor_name(log, label, "board", where->board))
        return false;
    const double *device = where->device.amount;
    if (where->shape.ultra_ram && device[RESOURCE_BLOCK_RAMS] > 0 && device[RESOURCE_URAMS] == 0)
        return diag_error(log, "%s: ultra_ram is 1, but 'device' lists no urams", label);
    if (where->memory.idle_one_in == 1)
        return diag_error(log, "%s: idle_one_in is 1, so the memory would never answer", label);
    if (where->register_address % REGISTER_WINDOW_BYTES != 0)
        return diag_error(log, "%s: register_address is 0x%llx; it must be a multiple of 0x%x",
                          label, (long long)where->register_address, REGISTER_WINDOW_BYTES);
    if (where->processor == PROCESSOR_NONE)
        return true;
    bool zynq7 = where->processor == PROCESSOR_ZYNQ7;
    const char *processor = processor_names[where->processor];
    fpga_family family = zynq7 ? FAMILY_XC7 : FAMILY_XCUP;
    if (where->family != family)
        return diag_error(log, "%s: processor %s needs family %s, not %s; or set 'processor: none'",
                          label, processor, family_names[family], family_names[where->family]);
    if (zynq7 && where->register_address >> 30 != 1)
        return diag_error(log, "%s: register_address must lie from 0x40000000 to 0x7fff0000 on %s",
                          label, processor);
    return true;
}

// `shape` has the values of the keys that the file leaves out.
static bool read_target(arena *pool, diag *log, const char *label, file_bytes source,
                        core_config shape, target *result) {
    const char *name = path_name(pool, label);
    const char *dot = strrchr(name, '.');
    target_file file = {
        .value = {.source = label,
                  .name = dot ? arena_format(pool, "%.*s", (int)(dot - name), name) : name,
                  .description = "",
                  .part = "",
                  .board = "",
                  .clock_mhz = 100,
                  .memory = BENCHMARK_MEMORY,
                  .shape = shape}};
    target_file own = {0};
    if (!overlay(pool, log, label, source, &own) ||
        (own.extends && !inherit(pool, log, label, &own, &file)) ||
        !overlay(pool, log, label, source, &file))
        return false;
    *result = file.value;
    result->shape.units = units_of(file.units);
    // An ECP5's multipliers are 18x18, too narrow for two products.
    result->shape.paired = result->shape.paired && result->family != FAMILY_ECP5;
    if (result->family != FAMILY_XCUP)
        result->shape.ultra_ram = 0;
    if (result->register_address == 0 && result->processor != PROCESSOR_NONE)
        result->register_address = result->processor == PROCESSOR_ZYNQ7 ? 0x43c00000 : 0xa0000000;
    return check_board(log, label, result);
}

bool target_load(arena *pool, diag *log, const char *name, target *result) {
    file_bytes source;
    if (!find_builtin(pool, name, &source)) {
        if (!path_exists(name) && !strpbrk(name, "./"))
            return diag_error(log, "target '%s' is neither built in nor a file; %s", name,
                              builtin_advice(pool, name));
        if (!file_read(pool, log, name, LIMIT_FILE_BYTES, &source))
            return false;
    }
    if (!read_target(pool, log, name, source, (core_config){.paired = true}, result))
        return false;
    // The file may be a package's, but the core that it asks for is a new one.
    result->shape.descriptor_format = 0;
    result->shape.narrow_dsps |= result->family == FAMILY_ECP5;
    return true;
}

bool target_load_package(arena *pool, diag *log, const char *package_folder, target *result) {
    const char *path = path_join(pool, package_folder, TARGET_FILE);
    if (!path_exists(path))
        return diag_error(log,
                          "%s is not a package: it has no " TARGET_FILE
                          "; give a folder that `onnx2rtl compile` wrote",
                          package_folder);
    core_config oldest = {.descriptor_format = 1};
    for (int i = 0; i < CORE_PARAMETER_COUNT; i++)
        core_set(&oldest, i, core_parameters[i].before);
    file_bytes source;
    if (!file_read(pool, log, path, LIMIT_FILE_BYTES, &source) ||
        !read_target(pool, log, path, source, oldest, result))
        return false;
    result->package_folder = package_folder;
    if (result->architecture == ARCHITECTURE_STREAM)
        return true;
    for (int i = 0; i < CORE_PARAMETER_COUNT; i++)
        if (!core_value(&result->shape, i) && !core_parameters[i].may_be_zero)
            return diag_error(log, "%s: '%s' is missing; compile the model again", path,
                              core_parameters[i].name);
    // The simulator places its memory by this.
    return (result->shape.address_bits >= 32 && result->shape.address_bits <= 64) ||
           diag_error(log, "%s: address_bits must be from 32 to 64", path);
}

void target_warn_of_built_core(diag *log, const target *where) {
    enum { NON_SECURE = 2 };
    bool zynq7 = where->processor == PROCESSOR_ZYNQ7 || strncmp(where->part, "xc7z", 4) == 0;
    if (zynq7 && where->architecture == ARCHITECTURE_TILED &&
        where->shape.axi_protection & NON_SECURE)
        diag_warning(log,
                     "the core of %s marks its accesses as non-secure (AxPROT[1] is set). A "
                     "Zynq-7000's memory is secure after reset, so on a board every run is likely "
                     "to end in a bus error. Tie AWPROT and ARPROT to 0 in the block design, or "
                     "compile with a --target that leaves axi_protection at 0 and build a new "
                     "bitstream",
                     where->package_folder);
}

static void print_quoted(text *out, const char *key, const char *value) {
    text_line(out, "%s: %s", key, yaml_quoted(out->pool, value));
}

static void print_resources(text *out, const char *key, const resources *limits) {
    if (!resources_stated(limits))
        return;
    text_line(out, "%s:", key);
    for (int kind = 0; kind < RESOURCE_COUNT; kind++)
        if (limits->amount[kind] > 0)
            text_line(out, "  %s: %.15g", resource_key(kind), limits->amount[kind]);
}

void target_print(text *out, const target *where, const core_config *core) {
    text_line(out, "version: %d", FORMAT_VERSION);
    print_quoted(out, "name", where->name);
    print_quoted(out, "description", where->description);
    text_line(out, "architecture: %s", architecture_names[where->architecture]);
    text_line(out, "family: %s", family_names[where->family]);
    text_line(out, "processor: %s", processor_names[where->processor]);
    print_quoted(out, "part", where->part);
    print_quoted(out, "board", where->board);
    text_line(out, "clock_mhz: %.15g", where->clock_mhz);
    if (where->architecture == ARCHITECTURE_STREAM) {
        print_resources(out, "device", &where->device);
        print_resources(out, "budget", &where->budget);
        return;
    }
    text_line(out, "register_address: 0x%llx", (long long)where->register_address);
    text_line(out, "contiguous_bytes: %lld", (long long)where->contiguous_bytes);
    const memory_timing *memory = &where->memory;
    text_line(
        out,
        "memory: {read_latency: %d, write_latency: %d, outstanding_bursts: %d, idle_one_in: %d,",
        memory->read_latency, memory->write_latency, memory->outstanding_bursts,
        memory->idle_one_in);
    text_line(out, "  beat_cycles: %d, turn_cycles: %d}", memory->beat_cycles, memory->turn_cycles);
    print_resources(out, "device", &where->device);
    for (int i = 0; i < CORE_PARAMETER_COUNT; i++)
        text_line(out, "%s: %d", core_parameters[i].name, core_value(core, i));
    text_line(out, "paired: %s", core->paired ? "true" : "false");
    text_line(out, "units: [%s]", core_unit_list(out->pool, core->units));
}

void target_print_for_package(text *out, const target *where, const core_config *core) {
    target_print(out, where, core);
    if (where->architecture == ARCHITECTURE_TILED)
        text_line(out, "descriptor_format: %d", core->descriptor_format);
}
