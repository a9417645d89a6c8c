// What the files of the package writer and reader share.
#pragma once

#include "codegen/package/package.h"
#include "ir/graph/word_writer.h"

// Letters and digits, with one underscore for each run of anything else. It may be empty, or begin
// with a digit.
const char *package_identifier(arena *pool, const char *words);

#define PACKAGE_MANIFEST "package.json"
#define PACKAGE_LAYERS "layers.bin"

// What the integer model made of the known input, as the parts of runtime/driver/known_answer.h.
typedef struct {
    text inputs, outputs, passes;
    int64_t host_bytes;
} known_answer;

// `graph` is the stored one, read back. The parts go in `pool`, and known outputs in `results`.
bool answer_record(arena *pool, arena *results, diag *log, const package *contents,
                   const package_parts *parts, const text *graph, known_answer *answer);
void answer_write(text *out, const known_answer *answer, uint64_t image_checksum);

void image_write(text *out, const package *contents, const hardware_plan *plan, const text *graph,
                 int64_t host_bytes);

// Reads a stored graph into the pool. NULL, with `error` set, if it is damaged.
rt_graph *package_graph(arena *pool, const void *bytes, size_t length, rt_error *error);

// driver/, but for the image and the known answer, which `image` and `answer_bytes` describe.
bool driver_write(staged_folder *out, const package *contents, const rt_image *image,
                  size_t image_bytes, size_t answer_bytes);

// A template's @key@ and what replaces it. A list of these ends with a NULL key.
typedef struct {
    const char *key, *value;
} template_field;

// The typed API's parts: fields for the templates in codegen/package/templates/.
const template_field *driver_api_fields(arena *pool, const package *contents,
                                        const rt_image *image);

// "0123456789abcdef", over the whole of a file of any length.
const char *package_checksum_text(arena *pool, const char *bytes, size_t length);

bool package_takes_frames(const package *contents, int input);

// What a custom operator's function is called within the package's library.
const char *custom_symbol(arena *pool, const package *contents, int function);
