// The platform back ends. In a package, rt_public_X is called NAME_X.
#pragma once

#include "runtime/onnx2rtl.h"

#include <stdatomic.h>

o2r_platform *rt_public_bare_metal(o2r_bare_metal *board);
o2r_status rt_public_linux_open(o2r_linux *board);
void rt_public_linux_close(o2r_linux *board);

// Orders device registers against memory. On Arm a fence between processors is not enough.
static inline void rt_device_barrier(void) {
#if defined(__aarch64__) || (defined(__ARM_ARCH) && __ARM_ARCH >= 7)
    __asm__ volatile("dsb sy" ::: "memory");
#elif defined(__riscv)
    __asm__ volatile("fence iorw, iorw" ::: "memory");
#else
    atomic_thread_fence(memory_order_seq_cst);
#endif
}

static inline uint32_t rt_mapped_read(volatile void *registers, uint32_t offset) {
    uint32_t value = ((volatile uint32_t *)registers)[offset / sizeof value];
    rt_device_barrier();
    return value;
}

static inline void rt_mapped_write(volatile void *registers, uint32_t offset, uint32_t value) {
    rt_device_barrier();
    ((volatile uint32_t *)registers)[offset / sizeof value] = value;
}
