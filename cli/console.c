#include "cli/console.h"

#include "base/clock.h"

#include <math.h>
#include <unistd.h>

static const double QUIET_SECONDS = 0.5;
static const double REFRESH_SECONDS = 0.2;

// The cursor is left at the start of the line, where the next message overwrites it.
static bool show_progress(void *state, const char *activity, double done, int64_t total) {
    console *screen = state;
    if (total == 0)
        return true;
    double now = wall_seconds();
    if (screen->started_at == 0)
        screen->started_at = now;
    double spent = now - screen->started_at;
    double share_done = done / (double)total;
    if (spent < QUIET_SECONDS || now - screen->shown_at < REFRESH_SECONDS || share_done <= 0 ||
        !isatty(STDERR_FILENO))
        return true;
    screen->shown_at = now;
    screen->shows_progress = true;
    long left = lround(spent * (1 - share_done) / share_done);
    fprintf(stderr, "%s: %.0f%%, about %ld:%02ld left\033[K\r", activity, 100 * share_done,
            left / 60, left % 60);
    return true;
}

void console_clear_progress(console *screen) {
    if (screen->shows_progress)
        fputs("\033[K", stderr);
    screen->shows_progress = false;
}

static bool show_message(void *state, const onnx2rtl_message *message) {
    console *screen = state;
    console_clear_progress(screen);
    diag_report(screen->log, (diag_level)message->level, "%s", message->text);
    return true;
}

// Flushes, so that the text comes before any later message on standard error.
static bool show_text(void *state, const char *piece) {
    console_clear_progress(state);
    fputs(piece, stdout);
    fflush(stdout);
    return true;
}

onnx2rtl_callbacks console_callbacks(console *screen) {
    return (onnx2rtl_callbacks){
        .message = show_message, .print = show_text, .progress = show_progress, .state = screen};
}
