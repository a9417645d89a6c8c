#include "compiler/commands/command.h"

#include <limits.h>

static bool simulate_samples(const invocation *call, const package *contents,
                             const sim_request *request) {
    sim_result result;
    if (!compiler_sim(call->context, contents, request, &result))
        return false;
    call->result->json = sim_report_json(call->pool, &result.summary);
    text out = {.pool = call->pool};
    sim_report_print(&out, &result.summary);
    command_print(call, &out);
    command_give_outputs(call, &result.outputs);
    sim_report_warn(call->log, &result.summary);
    return true;
}

static exit_status check_mode(const invocation *call) {
    bool has_app = flag_given(call, "app"), tests_itself = flag_given(call, "self-test");
    bool has_samples = flag_given(call, "input") || flag_given(call, "output");
    if (has_app + tests_itself + has_samples > 1)
        return usage_error(call, "give only one of --self-test, --app, and --input with -o");
    if (!has_app && (call->operands.count > 1 || flag_given(call, "app-memory")))
        return usage_error(call, "arguments after DIR, and --app-memory, go with --app");
    if (!has_app && !tests_itself && !flag_given(call, "output") && !call->keeps_outputs)
        return usage_error(call, "-o OUT is required");
    return STATUS_OK;
}

static exit_status run_sim(const invocation *call) {
    sim_conditions conditions = {.stalls = flag_given(call, "stall-seed"),
                                 .trace_path = flag_value(call, "trace")};
    int64_t job_count = 0, app_mebibytes = 0;
    if (!flag_integer(call, "stall-seed", 0, INT64_MAX / 2, &conditions.stall_seed) ||
        !flag_integer(call, "jobs", 1, SIM_MOST_JOBS, &job_count) ||
        !flag_integer(call, "app-memory", 1, 2048, &app_mebibytes) || check_mode(call) != STATUS_OK)
        return STATUS_USAGE;
    conditions.job_count = (int)job_count;
    package contents;
    if (!command_open_package(call, &contents))
        return STATUS_FAILED;
    bool done;
    if (flag_given(call, "app")) {
        sim_app_request request = {
            .path = flag_value(call, "app"),
            .arguments = {call->operands.names + 1, call->operands.count - 1},
            .device_bytes = app_mebibytes << 20,
            .conditions = conditions};
        done = compiler_sim_app(call->context, &contents, &request);
    } else if (flag_given(call, "self-test")) {
        done = compiler_sim_self_test(call->context, &contents, &conditions);
    } else {
        sim_request request = {.run = {flag_values(call, "input"), flag_value(call, "output")},
                               .conditions = conditions};
        done = simulate_samples(call, &contents, &request);
    }
    command_close_package(call, &contents);
    return status_of(done);
}

static const flag flags[] = {
    INPUT_FLAG,
    {.name = "output",
     .letter = 'o',
     .value = "OUT",
     .help = "the folder for outputs and sim.json"},
    {.name = "stall-seed", .value = "N", .help = "stall every bus channel at random"},
    {.name = "trace", .value = "FILE.fst", .help = "record waveforms, in a slower build"},
    {.name = "jobs",
     .letter = 'j',
     .value = "N",
     .help = "samples or compilers at once; by default, one a core"},
    {.name = "self-test", .help = "run the board's self-test, in place of --input and -o"},
    {.name = "app",
     .value = "FILE.so",
     .help = "run your own program's o2r_main, with the words after DIR"},
    {.name = "app-memory", .value = "MIB", .help = "its device memory; 64 by default"},
    {0}};

const command sim_command = {
    .name = "sim",
    .operands = "DIR",
    .least_operands = 1,
    .most_operands = INT_MAX,
    .summary = "Run a package's driver on its RTL, and check every layer",
    .details = "Needs Verilator. Builds are kept in $ONNX2RTL_CACHE, or in ~/.cache/onnx2rtl.\n\n"
               "  onnx2rtl sim package --input cat.png -o simulated",
    .flags = flags,
    .activity = "simulating",
    .gives_arrays = true,
    .run = run_sim};
