#define _DEFAULT_SOURCE

#include "compiler/verbs/board/link.h"

#include "base/clock.h"
#include "base/guard.h"
#include "base/numbers.h"
#include "compiler/verbs/support.h"
#include "report/format/table.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/file.h>
#include <termios.h>
#include <unistd.h>

enum { POLL_MILLISECONDS = 100, TRIES = 4, LONGEST_TEXT = 4096 };

_Static_assert(SERIAL_BAUD == 1000000, "the port is set to B1000000");

// False after too long a wait.
static bool await(const board_link *link, short event) {
    const double deadline = wall_seconds() + link->patience_seconds;
    struct pollfd watched = {.fd = link->descriptor, .events = event};
    while (poll(&watched, 1, POLL_MILLISECONDS) <= 0) {
        guard_check();
        if (wall_seconds() > deadline)
            return false;
    }
    return true;
}

// Gives whether a read or a write may be tried again.
static bool note_outcome(board_link *link, ssize_t moved) {
    if (moved == 0 || (moved < 0 && errno != EAGAIN && errno != EINTR))
        link->failure = moved ? errno : ENODEV;
    return !link->failure;
}

static int read_byte(void *state) {
    board_link *link = state;
    while (link->next == link->end) {
        if (!await(link, POLLIN))
            return FRAME_SILENCE;
        const ssize_t got = read(link->descriptor, link->incoming, sizeof link->incoming);
        if (!note_outcome(link, got))
            return FRAME_SILENCE;
        link->next = 0;
        link->end = (size_t)max64(got, 0);
    }
    return link->incoming[link->next++];
}

static void queue_byte(void *state, uint8_t byte) {
    text_append(&((board_link *)state)->outgoing, &byte, 1);
}

static bool report_silence(const board_link *link) {
    diag *log = link->context->log;
    if (link->failure)
        return diag_error(log, "the port %s failed: %s", link->port, strerror(link->failure));
    return diag_error(log,
                      "nothing came from %s for %g s. Check that the bitstream is loaded and that "
                      "this is the board's port, or give a longer --timeout",
                      link->port, link->patience_seconds);
}

static bool send_request(board_link *link, uint8_t kind, rt_block request) {
    link->outgoing.length = 0;
    frame_write(&link->line, kind, request.bytes, request.length);
    for (size_t sent = 0; sent < link->outgoing.length;) {
        if (!await(link, POLLOUT))
            return report_silence(link);
        const ssize_t moved =
            write(link->descriptor, link->outgoing.bytes + sent, link->outgoing.length - sent);
        if (!note_outcome(link, moved))
            return report_silence(link);
        sent += (size_t)max64(moved, 0);
    }
    return true;
}

static bool set_up_port(const board_link *link) {
    diag *log = link->context->log;
    struct termios mode;
    if (tcgetattr(link->descriptor, &mode) != 0)
        return diag_error(log, "%s is not a serial port", link->port);
    if (flock(link->descriptor, LOCK_EX | LOCK_NB) != 0)
        return diag_error(log, "another program is using %s", link->port);
    cfmakeraw(&mode);
    mode.c_iflag &= ~(tcflag_t)IXOFF;
    mode.c_cflag = (mode.c_cflag & ~(tcflag_t)(CRTSCTS | CSTOPB)) | CLOCAL | CREAD;
    return (cfsetspeed(&mode, B1000000) == 0 &&
            tcsetattr(link->descriptor, TCSAFLUSH, &mode) == 0) ||
           diag_error(log, "cannot set %s to %d baud: %s", link->port, SERIAL_BAUD,
                      strerror(errno));
}

bool link_open(board_link *link, size_t longest_reply) {
    arena *pool = link->context->pool;
    link->reply_room = longest_reply + LONGEST_TEXT;
    link->reply = (uint8_t *)ARENA_NEW(pool, uint64_t, link->reply_room / sizeof(uint64_t) + 1);
    link->outgoing = (text){.pool = pool};
    link->line = (frame_line){.read = read_byte, .write = queue_byte, .state = link};
    link->descriptor = open(link->port, O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
    if (link->descriptor < 0)
        return diag_error(link->context->log, "cannot open %s: %s%s", link->port, strerror(errno),
                          errno == EACCES ? "; on Debian, join the group dialout" : "");
    guard_hold(descriptor_release, &link->descriptor, 0);
    if (set_up_port(link))
        return true;
    link_close(link);
    return false;
}

void link_close(board_link *link) {
    descriptor_release(&link->descriptor, 0);
}

static const char *reply_text(const board_link *link, size_t length) {
    arena *pool = link->context->pool;
    return printable(pool, arena_format(pool, "%.*s", (int)length, link->reply));
}

// The next frame that is not a line of text, or a late answer to link_identify.
static int read_reply(board_link *link, size_t *length) {
    for (;;) {
        const int kind = frame_read(&link->line, link->reply, link->reply_room, length);
        if (kind == SERIAL_TEXT)
            context_show(link->context,
                         arena_format(link->context->pool, "%s\n", reply_text(link, *length)));
        else if (kind != SERIAL_IDENTIFY)
            return kind;
    }
}

bool link_ask(board_link *link, uint8_t kind, rt_block request, rt_block *reply) {
    diag *log = link->context->log;
    for (int tries = 0; tries < TRIES; tries++) {
        size_t length = 0;
        if (!send_request(link, kind, request))
            return false;
        const int answer = read_reply(link, &length);
        *reply = (rt_block){link->reply, length};
        if (answer == kind)
            return true;
        if (answer == FRAME_SILENCE)
            return report_silence(link);
        if (answer == SERIAL_FAILURE && length > 0)
            return diag_error(log, "the board failed: %s", reply_text(link, length));
        // A failure with no reason is a damaged request, which was not carried out. After a damaged
        // reply, a second run would be a model's next frame.
        if (answer != SERIAL_FAILURE && kind == SERIAL_RUN)
            break;
    }
    return diag_error(log, "bytes are being damaged on %s; check the cable", link->port);
}

bool link_identify(board_link *link, board_identity *identity) {
    const double deadline = wall_seconds() + link->patience_seconds;
    size_t length = 0;
    int kind = FRAME_DAMAGED;
    while (kind != SERIAL_IDENTIFY || length != 1 + sizeof identity->model) {
        if (wall_seconds() > deadline)
            return diag_error(link->context->log,
                              "what answers on %s is not a design of onnx2rtl's", link->port);
        if (kind != SERIAL_TEXT && !send_request(link, SERIAL_IDENTIFY, (rt_block){0}))
            return false;
        kind = frame_read(&link->line, link->reply, link->reply_room, &length);
        if (kind == FRAME_SILENCE)
            return report_silence(link);
    }
    identity->role = link->reply[0];
    memcpy(&identity->model, link->reply + 1, sizeof identity->model);
    return true;
}
