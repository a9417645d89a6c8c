#include "base/guard.h"

#include <locale.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Holds nest with the calls that make them, so there are few. One more would only leak.
enum { MOST_HOLDS = 32 };

struct guarded_block {
    guard *owner;
    guarded_block *next, **link; // `link` is what points at this block
    max_align_t bytes[];
};

typedef struct {
    guard_releaser *release;
    void *resource;
    size_t size;
} hold;

// One guard_run on one thread.
typedef struct frame {
    guard *owner;
    struct frame *outer;
    sigjmp_buf escape;
    hold holds[MOST_HOLDS];
    int hold_count;
} frame;

static _Thread_local frame *innermost;

static bool run_in_frame(frame *own, void *(*work)(void *), void *argument) {
    if (sigsetjmp(own->escape, true))
        return false;
    work(argument);
    return true;
}

bool guard_run(guard *owner, void *(*work)(void *), void *argument) {
    if (!owner) {
        work(argument);
        return true;
    }
    // The caller's locale may write a decimal comma, which Verilog and JSON do not read.
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    locale_t earlier = uselocale(plain);
    frame own = {.owner = owner, .outer = innermost};
    innermost = &own;
    bool finished = run_in_frame(&own, work, argument);
    innermost = own.outer;
    uselocale(earlier);
    if (plain)
        freelocale(plain);
    return finished;
}

guard *guard_current(void) {
    return innermost ? innermost->owner : NULL;
}

void guard_stop(guard *owner, guard_state reason) {
    int expected = GUARD_RUNNING;
    atomic_compare_exchange_strong(&owner->state, &expected, (int)reason);
}

static _Noreturn void abandon(guard_state reason) {
    frame *own = innermost;
    guard_stop(own->owner, reason);
    while (own->hold_count > 0) {
        hold last = own->holds[--own->hold_count];
        last.release(last.resource, last.size);
    }
    siglongjmp(own->escape, 1);
}

void guard_check(void) {
    if (innermost && atomic_load(&innermost->owner->state) != GUARD_RUNNING)
        abandon(GUARD_CANCELLED);
}

void guard_out_of_memory(void) {
    if (innermost)
        abandon(GUARD_OUT_OF_MEMORY);
    fputs("onnx2rtl: error: out of memory\n", stderr);
    exit(1);
}

// The linker sends our own assertions here: see --wrap in CMakeLists.txt.
// NOLINTBEGIN(bugprone-reserved-identifier)
_Noreturn void __real___assert_fail(const char *, const char *, unsigned, const char *);
_Noreturn void __wrap___assert_fail(const char *claim, const char *file, unsigned line,
                                    const char *function) {
    guard *owner = guard_current();
    if (!owner)
        __real___assert_fail(claim, file, line, function);
    const char *slash = strrchr(file, '/');
    pthread_mutex_lock(&owner->lock);
    snprintf(owner->bug, sizeof owner->bug, "a bug in onnx2rtl: %s:%u: %s: '%s' does not hold",
             slash ? slash + 1 : file, line, function, claim);
    pthread_mutex_unlock(&owner->lock);
    abandon(GUARD_BUG);
}
// NOLINTEND(bugprone-reserved-identifier)

void *guard_allocate(size_t bytes, bool zeroed) {
    if (bytes > (size_t)-1 / 4)
        return NULL;
    guarded_block *block =
        zeroed ? calloc(1, sizeof *block + bytes) : malloc(sizeof *block + bytes);
    if (!block)
        return NULL;
    guard *owner = block->owner = guard_current();
    if (owner) {
        pthread_mutex_lock(&owner->lock);
        block->next = owner->blocks;
        block->link = &owner->blocks;
        if (block->next)
            block->next->link = &block->next;
        owner->blocks = block;
        pthread_mutex_unlock(&owner->lock);
    }
    return block->bytes;
}

void guard_free(void *memory) {
    if (!memory)
        return;
    guarded_block *block = (guarded_block *)((char *)memory - offsetof(guarded_block, bytes));
    if (block->owner) {
        pthread_mutex_lock(&block->owner->lock);
        *block->link = block->next;
        if (block->next)
            block->next->link = block->link;
        pthread_mutex_unlock(&block->owner->lock);
    }
    free(block);
}

void guard_release(guard *owner) {
    while (owner->blocks) {
        guarded_block *next = owner->blocks->next;
        free(owner->blocks);
        owner->blocks = next;
    }
}

void guard_hold(guard_releaser *release, void *resource, size_t size) {
    if (innermost && innermost->hold_count < MOST_HOLDS)
        innermost->holds[innermost->hold_count++] = (hold){release, resource, size};
}

void guard_drop(const void *resource) {
    for (frame *own = innermost; own; own = own->outer) {
        for (int i = own->hold_count; i-- > 0;) {
            if (own->holds[i].resource != resource)
                continue;
            own->hold_count--;
            memmove(&own->holds[i], &own->holds[i + 1],
                    (size_t)(own->hold_count - i) * sizeof(hold));
            return;
        }
    }
}
