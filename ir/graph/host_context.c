#include "ir/graph/host_context.h"

#include "base/guard.h"
#include "base/numbers.h"
#include "runtime/kernels/gemm.h"

#include <cblas.h>
#include <limits.h>

static void *allocate(void *state, size_t bytes) {
    (void)state;
    guard_check();
    return guard_allocate(bytes, false);
}

static void release(void *state, void *block) {
    (void)state;
    guard_free(block);
}

static void blas_gemm(const rt_gemm *gemm) {
    int64_t longest = max64(max64(gemm->m, gemm->k),
                            max64(max64(gemm->a_stride, gemm->b_stride), gemm->c_stride));
    if (longest > INT_MAX) {
        rt_portable_gemm(gemm);
        return;
    }
    cblas_sgemm(CblasRowMajor, gemm->transpose_a ? CblasTrans : CblasNoTrans,
                gemm->transpose_b ? CblasTrans : CblasNoTrans, (int)gemm->m, (int)gemm->n,
                (int)gemm->k, 1, gemm->a, (int)gemm->a_stride, gemm->b, (int)gemm->b_stride,
                gemm->accumulate ? 1 : 0, gemm->c, (int)gemm->c_stride);
}

rt_context host_context_exact(void) {
    return (rt_context){.allocator = {.allocate = allocate, .release = release}};
}

rt_context host_context_fast(void) {
    rt_context context = host_context_exact();
    context.gemm = blas_gemm;
    return context;
}
