// Runs a request under a guard, and keeps what it gives.
#include "base/guard.h"
#include "compiler/library/request.h"

#include <stdlib.h>
#include <string.h>

_Static_assert((int)ONNX2RTL_FLOAT32 == RT_FLOAT32 && (int)ONNX2RTL_UINT64 == RT_UINT64,
               "both are numbered as in ONNX");
_Static_assert((int)ONNX2RTL_ERROR == DIAG_ERROR && (int)ONNX2RTL_NOTE == DIAG_NOTE,
               "levels are passed on as they are");

// All that lasts from a call to the next.
typedef struct {
    arena pool;
    diag log;
    diag_store messages;
    onnx2rtl_message failure; // of a call that was abandoned, and so has no memory
    text printed;
    const char *activity;
    exit_status status;
    onnx2rtl_result result;
} call_state;

struct onnx2rtl_session {
    onnx2rtl_callbacks callbacks;
    guard owner;
    const onnx2rtl_request *request;
    call_state last;
};

// Its memory has a guard of its own, so that it outlives the session.
struct onnx2rtl_package {
    guard owner;
    arena pool;
    package contents;
};

const char *onnx2rtl_version(void) {
    return ONNX2RTL_VERSION;
}

onnx2rtl_session *onnx2rtl_create(const onnx2rtl_callbacks *callbacks) {
    onnx2rtl_session *session = malloc(sizeof *session);
    if (session)
        *session = (onnx2rtl_session){.callbacks = callbacks ? *callbacks : (onnx2rtl_callbacks){0},
                                      .owner.lock = PTHREAD_MUTEX_INITIALIZER,
                                      .last.result.text = ""};
    return session;
}

void onnx2rtl_destroy(onnx2rtl_session *session) {
    if (session)
        guard_release(&session->owner);
    free(session);
}

void onnx2rtl_cancel(onnx2rtl_session *session) {
    guard_stop(&session->owner, GUARD_CANCELLED);
}

const onnx2rtl_result *onnx2rtl_last_result(const onnx2rtl_session *session) {
    return &session->last.result;
}

static onnx2rtl_message public_message(const diag_message *message) {
    return (onnx2rtl_message){(onnx2rtl_level)message->level, message->text, message->node};
}

static void hear_message(void *state, const diag_message *message) {
    onnx2rtl_session *session = state;
    const onnx2rtl_callbacks *to = &session->callbacks;
    onnx2rtl_message heard = public_message(diag_keep(&session->last.messages, message));
    if (to->message && !to->message(to->state, &heard))
        onnx2rtl_cancel(session);
}

static void print_piece(void *state, const char *piece) {
    onnx2rtl_session *session = state;
    const onnx2rtl_callbacks *to = &session->callbacks;
    text_append(&session->last.printed, piece, strlen(piece));
    if (*piece && to->print && !to->print(to->state, piece))
        onnx2rtl_cancel(session);
}

static void show_lines(void *state, const char *lines) {
    text out = {.pool = &((onnx2rtl_session *)state)->last.pool};
    print_lines(&out, lines);
    print_piece(state, text_string(&out));
}

static void tell_progress(void *state, double done, int64_t total) {
    onnx2rtl_session *session = state;
    const onnx2rtl_callbacks *to = &session->callbacks;
    if (to->progress && !to->progress(to->state, session->last.activity, done, total))
        onnx2rtl_cancel(session);
}

static void begin_stage(void *state, const char *stage) {
    ((onnx2rtl_session *)state)->last.activity = stage;
    tell_progress(state, 0, 0);
}

static void publish_outputs(call_state *last, const written_outputs *given) {
    onnx2rtl_output *outputs = NULL;
    for (int index = 0; index < given->count; index++) {
        const results_file *file = &given->files[index];
        for (int64_t i = 0; i < file->array_count; i++) {
            const kept_array *kept = &file->arrays[i];
            *ARENA_PUSH(&last->pool, outputs, last->result.output_count) =
                (onnx2rtl_output){.array = {file->name, kept->data, kept->bytes,
                                            (onnx2rtl_type)file->type, kept->rank, kept->dims},
                                  .index = index,
                                  .sample = file->is_for_each_sample ? i : -1};
        }
    }
    last->result.outputs = outputs;
}

static void publish_messages(call_state *last) {
    onnx2rtl_message *messages = ARENA_NEW(&last->pool, onnx2rtl_message, last->messages.count);
    for (int i = 0; i < last->messages.count; i++)
        messages[i] = public_message(&last->messages.messages[i]);
    last->result.messages = messages;
    last->result.message_count = (size_t)last->messages.count;
    last->result.text = text_string(&last->printed);
}

static void *run_request_of(void *state) {
    onnx2rtl_session *session = state;
    const onnx2rtl_request *request = session->request;
    call_state *last = &session->last;
    compiler_context context = {.pool = &last->pool,
                                .log = &last->log,
                                .progress = tell_progress,
                                .begin = begin_stage,
                                .show = show_lines,
                                .state = session};
    command_result given = {0};
    invocation call = {.pool = &last->pool,
                       .log = &last->log,
                       .context = &context,
                       .print = print_piece,
                       .loaded = request->package ? &request->package->contents : NULL,
                       .keeps_outputs = request->keeps_outputs,
                       .result = &given};
    attachment_list *data = ARENA_NEW(&last->pool, attachment_list, 1);
    guard_check();
    last->status = request_read(request, &call, data);
    if (last->status == STATUS_OK) {
        session->owner.attachments = data;
        session->owner.allows_janitor = request->uses_janitor;
        last->activity = call.command->activity ? call.command->activity : call.command->name;
        last->status = call.command->run(&call);
    }
    last->result.json = given.json;
    publish_outputs(last, &given.outputs);
    publish_messages(last);
    return NULL;
}

static void forget_last_call(onnx2rtl_session *session) {
    call_state *last = &session->last;
    guard_release(&session->owner);
    session->owner.attachments = NULL;
    *last = (call_state){.log = {.listener = hear_message, .state = session},
                         .messages.pool = &last->pool,
                         .printed.pool = &last->pool,
                         .result.text = ""};
}

static onnx2rtl_status tell_why_abandoned(onnx2rtl_session *session, guard_state reason) {
    const onnx2rtl_callbacks *to = &session->callbacks;
    call_state *last = &session->last;
    forget_last_call(session);
    last->failure.text = reason == GUARD_CANCELLED ? "cancelled"
                         : reason == GUARD_BUG     ? session->owner.bug
                                                   : "out of memory";
    last->result.messages = &last->failure;
    last->result.message_count = 1;
    if (to->message)
        to->message(to->state, &last->failure);
    return reason == GUARD_CANCELLED ? ONNX2RTL_CANCELLED
           : reason == GUARD_BUG     ? ONNX2RTL_BUG
                                     : ONNX2RTL_OUT_OF_MEMORY;
}

static onnx2rtl_status run_guarded(onnx2rtl_session *session, void *(*work)(void *), void *state) {
    onnx2rtl_result *result = &session->last.result;
    forget_last_call(session);
    bool finished = guard_run(&session->owner, work, state);
    guard_state reason = (guard_state)atomic_exchange(&session->owner.state, GUARD_RUNNING);
    onnx2rtl_status status =
        finished ? (onnx2rtl_status)session->last.status : tell_why_abandoned(session, reason);
    for (size_t i = 0; i < result->message_count && !result->error; i++) {
        if (result->messages[i].level == ONNX2RTL_ERROR) {
            result->error = result->messages[i].text;
            result->error_node = result->messages[i].node;
        }
    }
    return status;
}

onnx2rtl_status onnx2rtl_call(onnx2rtl_session *session, const onnx2rtl_request *request) {
    session->request = request;
    return run_guarded(session, run_request_of, session);
}

typedef struct {
    onnx2rtl_session *session;
    const char *folder;
    onnx2rtl_package *loaded;
    diag_store messages;
} loading;

static void *read_package(void *state) {
    loading *job = state;
    arena *pool = job->messages.pool = &job->loaded->pool;
    diag log = diag_into(&job->messages);
    const char *folder = arena_format(pool, "%s", job->folder ? job->folder : "");
    job->session->last.status = status_of(package_read(pool, &log, folder, &job->loaded->contents));
    return NULL;
}

static void *load_package(void *state) {
    loading *job = state;
    guard_check();
    job->loaded = malloc(sizeof *job->loaded);
    if (!job->loaded)
        guard_out_of_memory();
    guard *owner = &job->loaded->owner;
    *job->loaded = (onnx2rtl_package){.owner.lock = PTHREAD_MUTEX_INITIALIZER};
    if (!guard_run(owner, read_package, job)) {
        job->loaded->contents = (package){0}; // its mapping has been released
        memcpy(job->session->owner.bug, owner->bug, sizeof owner->bug);
        guard_stop(&job->session->owner, (guard_state)owner->state);
        guard_check();
    }
    diag_replay(&job->messages, &job->session->last.log);
    publish_messages(&job->session->last);
    return NULL;
}

onnx2rtl_status onnx2rtl_load(onnx2rtl_session *session, const char *folder,
                              onnx2rtl_package **loaded) {
    loading job = {.session = session, .folder = folder};
    onnx2rtl_status status = run_guarded(session, load_package, &job);
    if (status != ONNX2RTL_OK)
        onnx2rtl_unload(job.loaded);
    *loaded = status == ONNX2RTL_OK ? job.loaded : NULL;
    return status;
}

void onnx2rtl_unload(onnx2rtl_package *loaded) {
    if (loaded) {
        package_close(&loaded->contents);
        guard_release(&loaded->owner);
    }
    free(loaded);
}
