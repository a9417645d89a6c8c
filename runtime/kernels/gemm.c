// The portable matrix product: 4x8 tiles of c, held in registers, against a packed strip of b.
#include "runtime/kernels/gemm.h"

#include "runtime/kernels/kernel.h"

enum { TILE_ROWS = 4, TILE_COLUMNS = 8, STRIP_DEPTH = 128 };

// GCC and Clang turn this into scalar code where there is no exact vector unit.
typedef float quad __attribute__((vector_size(16)));

typedef struct {
    int64_t first_column, columns, first_k, depth;
    quad rows[STRIP_DEPTH][2];
} strip;

static void pack_strip(const rt_gemm *gemm, strip *packed) {
    int64_t k_step = gemm->transpose_b ? 1 : gemm->b_stride;
    int64_t column_step = gemm->transpose_b ? gemm->b_stride : 1;
    const float *b = gemm->b + packed->first_k * k_step + packed->first_column * column_step;
    for (int64_t k = 0; k < packed->depth; k++) {
        float row[TILE_COLUMNS] = {0};
        for (int64_t j = 0; j < packed->columns; j++)
            row[j] = b[k * k_step + j * column_step];
        memcpy(packed->rows[k], row, sizeof row);
    }
}

static void multiply_tile(const rt_gemm *gemm, const strip *packed, int64_t first_row) {
    int64_t rows = rt_min(TILE_ROWS, gemm->m - first_row);
    int64_t row_step = gemm->transpose_a ? 1 : gemm->a_stride;
    int64_t k_step = gemm->transpose_a ? gemm->a_stride : 1;
    size_t row_bytes = (size_t)packed->columns * sizeof(float);
    float *c = gemm->c + first_row * gemm->c_stride + packed->first_column;

    const float *a[TILE_ROWS]; // rows past the end repeat the last, and are not stored
    quad tile[TILE_ROWS][2] = {0};
    for (int64_t i = 0; i < TILE_ROWS; i++) {
        a[i] = gemm->a + (first_row + rt_min(i, rows - 1)) * row_step + packed->first_k * k_step;
        if (i < rows && (gemm->accumulate || packed->first_k > 0))
            memcpy(tile[i], c + i * gemm->c_stride, row_bytes);
    }
    for (int64_t k = 0; k < packed->depth; k++) {
#pragma GCC unroll 4
        for (int i = 0; i < TILE_ROWS; i++) {
            tile[i][0] += a[i][k * k_step] * packed->rows[k][0];
            tile[i][1] += a[i][k * k_step] * packed->rows[k][1];
        }
    }
    for (int64_t i = 0; i < rows; i++)
        memcpy(c + i * gemm->c_stride, tile[i], row_bytes);
}

void rt_portable_gemm(const rt_gemm *gemm) {
    strip packed;
    for (packed.first_k = 0; packed.first_k < gemm->k; packed.first_k += STRIP_DEPTH) {
        packed.depth = rt_min(STRIP_DEPTH, gemm->k - packed.first_k);
        for (int64_t column = 0; column < gemm->n; column += TILE_COLUMNS) {
            packed.first_column = column;
            packed.columns = rt_min(TILE_COLUMNS, gemm->n - column);
            pack_strip(gemm, &packed);
            for (int64_t row = 0; row < gemm->m; row += TILE_ROWS)
                multiply_tile(gemm, &packed, row);
        }
    }
}

void rt_multiply(const rt_job *job, const rt_gemm *gemm) {
    if (gemm->m > 0 && gemm->n > 0 && gemm->k > 0)
        (job->context->gemm ? job->context->gemm : rt_portable_gemm)(gemm);
    else if (!gemm->accumulate)
        for (int64_t row = 0; row < gemm->m; row++)
            memset(gemm->c + row * gemm->c_stride, 0, (size_t)gemm->n * sizeof(float));
}
