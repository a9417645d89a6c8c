#include "codegen/package/driver/driver.h"

#include "base/numbers.h"
#include "codegen/package/driver/api.h"
#include "codegen/package/driver/runtime.h"

#include <assert.h>
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { CUSTOM_SOURCE_LIMIT_BYTES = 256 << 20 };

typedef struct {
    staged_folder *out;
    const package *contents;
    name_list symbols; // every rt_ word in the shipped sources, with repeats
    name_list macros;  // those of them that the sources define as macros
    text sources;      // the library's .c files, for the makefile
} driver_writer;

static bool put(const driver_writer *writer, const char *name, const char *bytes, size_t length) {
    return staged_write(writer->out, path_join(writer->out->pool, "driver", name), bytes, length);
}

static void collect_symbols(driver_writer *writer, const char *source) {
    arena *pool = writer->out->pool;
    for (const char *at = source; *at;) {
        name_list *list = &writer->symbols;
        if (starts_with(at, "#define ")) {
            list = &writer->macros;
            at += strlen("#define ");
        }
        int length = 0;
        while (isalnum((unsigned char)at[length]) || at[length] == '_')
            length++;
        // A word that is pasted into another must keep its spelling.
        if (length > 3 && starts_with(at, "rt_") && at[length] != '#' && at[length - 1] != '_')
            *ARENA_PUSH(pool, list->names, list->count) =
                memcpy(ARENA_NEW(pool, char, length + 1), at, (size_t)length);
        at += length ? length : 1;
    }
}

static bool ship_file(driver_writer *writer, const embedded_file *file) {
    shipped_file copy = runtime_ship(writer->out->pool, file);
    collect_symbols(writer, file->bytes);
    if (is_c_file(copy.name) && strchr(copy.name, '/'))
        text_print(&writer->sources, " \\\n    %s", copy.name);
    return put(writer, copy.name, copy.contents.bytes, copy.contents.length);
}

static bool ship_runtime(driver_writer *writer) {
    static const char *const prefixes[] = {"runtime/driver/",   "runtime/graph/",
                                           "runtime/kernels/",  "runtime/onnx2rtl.h",
                                           "runtime/platform/", "hw/registers"};
    for (int i = 0; i < COUNT_OF(prefixes); i++)
        for (const embedded_file *file = NULL; (file = embedded_next(prefixes[i], file));)
            if (!strstr(file->path, "/__pycache__/") && !ship_file(writer, file))
                return false;
    return true;
}

// The user's files go in unchanged. The header that they include renames their functions.
static bool ship_custom_code(driver_writer *writer) {
    arena *pool = writer->out->pool;
    const name_list *functions = &writer->contents->custom.functions;
    text header = {.pool = pool};
    text_line(&header, "#include \"../onnx2rtl.h\"");
    for (int i = 0; i < functions->count; i++)
        text_line(&header, "#define %s %s", functions->names[i],
                  custom_symbol(pool, writer->contents->name, functions->names[i]));
    const name_list *sources = &writer->contents->custom.sources;
    for (int i = 0; i < sources->count; i++) {
        const char *name = path_join(pool, "custom", path_name(pool, sources->names[i]));
        file_bytes file;
        if (!file_read(pool, writer->out->log, sources->names[i], CUSTOM_SOURCE_LIMIT_BYTES,
                       &file) ||
            !put(writer, name, file.bytes, file.length))
            return false;
        if (is_c_file(name))
            text_print(&writer->sources, " \\\n    %s", name);
    }
    return sources->count == 0 || put(writer, "custom/onnx2rtl.h", header.bytes, header.length);
}

static int compare_names(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static bool is_macro(const driver_writer *writer, const char *word) {
    for (int i = 0; i < writer->macros.count; i++)
        if (strcmp(writer->macros.names[i], word) == 0)
            return true;
    return false;
}

static bool write_symbols(const driver_writer *writer) {
    static const char public_prefix[] = "rt_public_";
    const char *name = writer->contents->name, **symbols = writer->symbols.names;
    text out = {.pool = writer->out->pool};
    text_line(&out,
              "// Gives this package's own symbols its prefix, so that packages link together.");
    assert(symbols);
    qsort(symbols, (size_t)writer->symbols.count, sizeof *symbols, compare_names);
    for (int i = 0; i < writer->symbols.count; i++)
        if ((i == 0 || strcmp(symbols[i], symbols[i - 1]) != 0) && !is_macro(writer, symbols[i]))
            text_line(&out, "#define %s %s_%s", symbols[i], name,
                      symbols[i] +
                          (starts_with(symbols[i], public_prefix) ? strlen(public_prefix) : 0));
    return put(writer, "symbols.h", out.bytes, out.length);
}

static bool write_template(const driver_writer *writer, const char *template, const char *name,
                           const template_field *api, const template_field *own) {
    text out = template_fill(writer->out->pool, template, api, own);
    return put(writer, name, out.bytes, out.length);
}

static bool write_linked_file(const driver_writer *writer, const template_field *api,
                              const char *symbol, const char *ending, size_t bytes) {
    arena *pool = writer->out->pool;
    template_field own[] = {
        {"symbol", symbol}, {"ending", ending}, {"bytes", arena_format(pool, "%zu", bytes)}, {0}};
    const char *name = arena_format(pool, "%s_%s.c", writer->contents->name, symbol);
    return write_template(writer, "linked.c.in", name, api, own);
}

bool driver_write(staged_folder *out, const package *contents, const rt_image *image,
                  size_t image_bytes, size_t answer_bytes) {
    arena *pool = out->pool;
    driver_writer writer = {.out = out, .contents = contents, .sources = {.pool = pool}};
    if (!ship_runtime(&writer) || !ship_custom_code(&writer) || !write_symbols(&writer))
        return false;
    const template_field *api = driver_api_fields(pool, contents, image);
    template_field own[] = {{"sources", text_string(&writer.sources)}, {0}};
    const char *name = contents->name;
    return write_template(&writer, "model.h.in", arena_format(pool, "%s.h", name), api, own) &&
           write_template(&writer, "model.c.in", arena_format(pool, "%s.c", name), api, own) &&
           write_template(&writer, "example.c.in", "example.c", api, own) &&
           write_template(&writer, "Makefile.in", "Makefile", api, own) &&
           write_linked_file(&writer, api, "image", "img", image_bytes) &&
           write_linked_file(&writer, api, "answer", "test", answer_bytes);
}
