#include "cli/arguments.h"
#include "cli/console.h"
#include "cli/help.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

static onnx2rtl_status call_library(diag *log, const onnx2rtl_request *request) {
    console screen = {.log = log};
    onnx2rtl_callbacks callbacks = console_callbacks(&screen);
    onnx2rtl_session *session = onnx2rtl_create(&callbacks);
    if (!session) {
        diag_report(log, DIAG_ERROR, "out of memory");
        return ONNX2RTL_FAILED;
    }
    onnx2rtl_status status = onnx2rtl_call(session, request);
    console_clear_progress(&screen);
    onnx2rtl_destroy(session);
    if (status == ONNX2RTL_BUG)
        abort(); // so that it cannot be taken for a refusal
    return status == ONNX2RTL_OUT_OF_MEMORY ? ONNX2RTL_FAILED : status;
}

static bool find_verb(const char *word, onnx2rtl_verb *verb) {
    for (int i = 0; onnx2rtl_describe(i, verb); i++)
        if (strcmp(word, verb->name) == 0)
            return true;
    return false;
}

static onnx2rtl_status dispatch(arena *pool, diag *log, int argc, char **argv) {
    if (argc < 2) {
        print_overview(stderr);
        return ONNX2RTL_USAGE;
    }
    bool wants_help =
        !strcmp(argv[1], "--help") || !strcmp(argv[1], "-h") || !strcmp(argv[1], "help");
    if (wants_help && argc == 2) {
        print_overview(stdout);
        return ONNX2RTL_OK;
    }
    if (strcmp(argv[1], "--version") == 0) {
        printf("onnx2rtl %s\n", onnx2rtl_version());
        return ONNX2RTL_OK;
    }
    onnx2rtl_request request = {.verb = argv[wants_help ? 2 : 1], .uses_janitor = true};
    onnx2rtl_verb verb;
    if (!find_verb(request.verb, &verb))
        return call_library(log, &request); // which refuses it, and suggests another
    parse_outcome outcome =
        wants_help ? PARSED_HELP : parse_arguments(pool, log, &verb, argc - 1, argv + 1, &request);
    if (outcome == PARSED_HELP) {
        print_help(pool, &verb);
        return ONNX2RTL_OK;
    }
    onnx2rtl_status status = outcome == PARSED_BADLY ? ONNX2RTL_USAGE : call_library(log, &request);
    if (status == ONNX2RTL_USAGE)
        print_usage_reminder(&verb);
    return status;
}

int main(int argc, char **argv) {
    // A limit on file size then fails a write, as a full disk does, and gets the same message.
    signal(SIGXFSZ, SIG_IGN);
    arena pool = {0};
    diag log = {.stream = stderr};
    onnx2rtl_status status = dispatch(&pool, &log, argc, argv);
    arena_release(&pool);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        diag_report(&log, DIAG_ERROR, "cannot write standard output: %s", strerror(errno));
        return ONNX2RTL_FAILED;
    }
    return (int)status;
}
