#include "cli/console.h"

#include "base/clock.h"

#include <math.h>
#include <unistd.h>

static const double QUIET_SECONDS = 0.5;
static const double REFRESH_SECONDS = 0.2;

// The cursor is left at the start of the line, where the next message overwrites it.
static void show_progress(void *state, double samples_done, int64_t sample_count) {
    console *screen = state;
    double now = wall_seconds();
    if (screen->started_at == 0)
        screen->started_at = now;
    double spent = now - screen->started_at;
    double share_done = samples_done / (double)sample_count;
    if (spent < QUIET_SECONDS || now - screen->shown_at < REFRESH_SECONDS || share_done <= 0 ||
        !isatty(STDERR_FILENO))
        return;
    screen->shown_at = now;
    long left = lround(spent * (1 - share_done) / share_done);
    fprintf(stderr, "%s: %.0f%%, about %ld:%02ld left\033[K\r", screen->activity, 100 * share_done,
            left / 60, left % 60);
}

static void show_lines(void *state, const char *lines) {
    const console *screen = state;
    text out = {.pool = screen->call->pool};
    print_lines(&out, lines);
    console_print(&out);
}

compiler_context console_context(console *screen) {
    return (compiler_context){.pool = screen->call->pool,
                              .log = screen->call->log,
                              .progress = show_progress,
                              .show = show_lines,
                              .state = screen};
}

void console_clear_progress(const console *screen) {
    if (screen->shown_at > 0)
        fputs("\033[K", stderr);
}

void console_print(const text *out) {
    fputs(text_string(out), stdout);
    fflush(stdout);
}

void console_print_outputs(arena *pool, const written_outputs *outputs) {
    table grid = table_start(pool, "llll");
    for (const results_file *file = outputs->files; file < outputs->files + outputs->count; file++)
        table_row(&grid, file->path, file->name, rt_type_name(file->type), file->shape);
    text out = {.pool = pool};
    table_print(&out, &grid, STYLE_PLAIN);
    console_print(&out);
}
