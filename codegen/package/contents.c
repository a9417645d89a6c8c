#include "codegen/package/contents.h"

#include "runtime/graph/graph_file.h"

bool package_takes_frames(const package *contents, int input) {
    rt_picture_axes axes;
    return rt_find_picture_axes(
        &rt_port_value(contents->graph, input)->tensor,
        contents->preprocessing ? contents->preprocessing[input].layout : RT_LAYOUT_AUTO, &axes);
}

static void *allocate_in_arena(void *pool, size_t bytes) {
    return arena_alloc(pool, bytes, 1);
}

rt_graph *package_graph(arena *pool, const void *bytes, size_t length, rt_error *error) {
    return rt_graph_read(bytes, length, &(rt_allocator){allocate_in_arena, NULL, pool}, error);
}
