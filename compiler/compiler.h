// Behind the library's commands: a function for each verb. Each takes a request, of which fields
// left zero take their defaults, and fills in a result that report/ can render. None prints.
// Messages go to the context's log, and false means that an error has gone there.
#pragma once

#include "compiler/settings/settings.h"
#include "report/bitstream.h"
#include "report/board.h"
#include "report/coverage.h"
#include "report/evaluation.h"
#include "report/package.h"
#include "report/simulation.h"
#include "report/synthesis.h"
#include "report/targets.h"
#include "samples/results.h"

typedef struct {
    arena *pool; // owns the results
    diag *log;
    // Any may be NULL. They get `state`, and are never called by two threads at once.
    void (*progress)(void *state, double samples_done, int64_t sample_count);
    void (*begin)(void *state, const char *stage); // of a compilation
    void (*show)(void *state, const char *lines);  // a stage's dump, or a line of the self-test
    void *state;
} compiler_context;

typedef struct {
    const char *model_path;
    settings settings;
    const char *output;       // the package's folder
    const char *dumped_stage; // one of compiler_dumped_stages, or NULL
} compile_request;

bool compiler_compile(const compiler_context *context, const compile_request *request,
                      compiled_model *result);

// The stages after which the IR can be shown, ended by NULL.
const char *const *compiler_dumped_stages(arena *pool);

typedef struct {
    name_list model_paths;
    settings settings; // among several models, a shape is for those that have an input of its name
    bool forbids_host; // a node on the host is then an error
    bool keeps_graphs; // for coverage_print_page
    // Or NULL. Sees a model's placement in full, before the model is released.
    void (*placed)(const void *state, const placement_summary *summary);
    const void *state;
} coverage_request;

// A model that cannot be compiled is an error, but the result still holds all that was found. It
// has no models only if there is nothing to show. End with coverage_release either way.
bool compiler_coverage(const compiler_context *context, const coverage_request *request,
                       coverage_matrix *result);

typedef struct {
    name_list samples;  // [NAME=]PATH words
    const char *output; // the folder for the outputs, or NULL to keep them in the pool
} run_request;

typedef struct {
    const results_file *files;
    int count;
} written_outputs;

// In floating point. Of the settings, those of import, preprocessing and custom operators count.
bool compiler_run_model(const compiler_context *context, const char *model_path,
                        const settings *chosen, const run_request *request,
                        written_outputs *result);

// In the integer model. Packages come from package_read, and must outlast the results.
bool compiler_run_package(const compiler_context *context, const package *contents,
                          const run_request *request, written_outputs *result);

// Gives the samples themselves as the outputs: decoded, preprocessed, converted and stacked.
bool compiler_prepare_samples(const compiler_context *context, const package *contents,
                              const run_request *request, written_outputs *result);

// The conditions that the core is simulated under.
typedef struct {
    bool stalls; // every bus channel, at random
    int64_t stall_seed;
    const char *trace_path; // for the waveforms of the first sample, or NULL
    int job_count;          // samples, or compilers, at once; by default, one for each processor
} sim_conditions;

enum { SIM_MOST_JOBS = 256 };

typedef struct {
    run_request run;
    sim_conditions conditions;
} sim_request;

typedef struct {
    sim_summary summary;
    written_outputs outputs;
} sim_result;

// Runs the package's driver on its RTL, and checks every layer against the integer model.
bool compiler_sim(const compiler_context *context, const package *contents,
                  const sim_request *request, sim_result *result);

bool compiler_sim_self_test(const compiler_context *context, const package *contents,
                            const sim_conditions *conditions);

typedef struct {
    const char *path; // of a shared object that defines o2r_main
    name_list arguments;
    int64_t device_bytes; // 64 MiB by default
    sim_conditions conditions;
} sim_app_request;

bool compiler_sim_app(const compiler_context *context, const package *contents,
                      const sim_app_request *request);

typedef struct {
    const char *model_path;
    name_list samples;       // [NAME=]PATH words
    const char *labels_path; // or NULL
    bool has_class_axis;     // otherwise each output's shape tells
    int class_axis;
} eval_request;

// Compares the package's integer model with the float model that it came from.
bool compiler_eval(const compiler_context *context, const package *contents,
                   const eval_request *request, evaluation *result);

typedef struct {
    const char *package_folder;
    const char *output;          // a folder to keep the tools' scripts and logs in, or NULL
    const char *yosys, *nextpnr; // programs
    stopping_point stops;
    int seed; // for the placer
} synth_request;

// A core that does not fit is still measured: synthesis_report_check judges it.
bool compiler_synth(const compiler_context *context, const synth_request *request,
                    measured_core *result);

typedef struct {
    const char *output;
    bitstream_options options;
} bitstream_request;

// A design that misses its device or its clock is still measured: bitstream_report_check judges it.
bool compiler_bitstream(const compiler_context *context, const package *contents,
                        const bitstream_request *request, built_bitstream *result);

typedef struct {
    run_request run; // with no samples, the self-test runs alone
    const char *port;
    const char *firmware_path; // or NULL
    double patience_seconds;
} board_request;

typedef struct {
    board_summary summary;
    written_outputs outputs;
} board_result;

bool compiler_board(const compiler_context *context, const package *contents,
                    const board_request *request, board_result *result);

typedef struct {
    const char *name;    // a built-in target or a file; NULL for all the built-in ones
    int activation_bits; // by default, the target's own
} targets_request;

bool compiler_targets(const compiler_context *context, const targets_request *request,
                      target_list *result);
