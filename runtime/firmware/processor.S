// What C cannot say to a VexRiscv.
#define INTERRUPT_MASK 0xbc0
#define EXTERNAL_INTERRUPTS 0x800
#define INTERRUPTS_ON 8
#define FORGET_DATA_CACHE .word 0x500f

    .text
    .global processor_take_interrupts, processor_unmask, processor_unmasked
    .global processor_forget_data, processor_start

    // The core's interrupt is a level that the driver clears later, so it is only masked here.
    .balign 4
trap:
    addi sp, sp, -16
    sw t0, 0(sp)
    csrr t0, mcause
    bltz t0, 1f
    j system_trapped
1:  csrw INTERRUPT_MASK, zero
    lw t0, 0(sp)
    addi sp, sp, 16
    mret

processor_take_interrupts:
    csrw INTERRUPT_MASK, zero
    la t0, trap
    csrw mtvec, t0
    li t0, EXTERNAL_INTERRUPTS
    csrw mie, t0
    csrsi mstatus, INTERRUPTS_ON
    ret

processor_unmask:
    csrw INTERRUPT_MASK, a0
    ret

processor_unmasked:
    csrr a0, INTERRUPT_MASK
    ret

processor_forget_data:
    FORGET_DATA_CACHE
    ret

processor_start:
    csrci mstatus, INTERRUPTS_ON
    fence.i
    // The instructions that were fetched before the fence pass first.
    .rept 5
    nop
    .endr
    jr a0
