# make loader.bin                    the program for the system's ROM
# make ../firmware.bin NAME=model    the program that serves the package's driver

include system.mk

DRIVER = ../package/driver
TOOLS = riscv64-unknown-elf-
PROCESSOR = -misa-spec=2.2 -march=rv32im -mabi=ilp32 --specs=picolibc.specs
OPTIONS = $(PROCESSOR) -O2 -Wall -Wextra -ffunction-sections -fdata-sections
SHARED = runtime/firmware/system.c runtime/firmware/processor.S runtime/serial/frames.c addresses.ld
PACKAGE_NAMES = driver image image_bytes answer answer_bytes bare_metal

# place(CODE, CODE_BYTES, DATA, DATA_BYTES, STACK_BYTES), for picolibc's own linker script.
place = -Wl,--defsym=__flash=$1,--defsym=__flash_size=$2 \
    -Wl,--defsym=__ram=$3,--defsym=__ram_size=$4,--defsym=__stack_size=$5

loader.bin: loader.elf
	$(TOOLS)objcopy -O binary $< $@

../firmware.bin: firmware.elf
	$(TOOLS)objcopy -O binary $< $@

loader.elf: runtime/firmware/loader.c runtime/firmware/sdram.c.in $(SHARED)
	$(TOOLS)gcc $(OPTIONS) $(SYSTEM) -I. -I$(LITEX)/software/include -I$(LITEX)/cores/cpu/vexriscv \
	    $(call place,$(ROM),$(ROM_BYTES),$(SRAM),$(SRAM_BYTES),1024) \
	    -o $@ $< $(SHARED) -x c runtime/firmware/sdram.c.in

# The program, with the weights, has the lower half of main memory, and all that it writes the upper.
firmware.elf: runtime/firmware/firmware.c $(SHARED)
	$(MAKE) -C $(DRIVER) lib$(NAME).a CC=$(TOOLS)gcc AR=$(TOOLS)ar CFLAGS='$(OPTIONS)'
	$(TOOLS)gcc $(OPTIONS) --picolibc-buildtype=release $(SYSTEM) -I. \
	    $(foreach name,$(PACKAGE_NAMES),-Dpackage_$(name)=$(NAME)_$(name)) \
	    $(call place,$(MAIN_RAM),$(MAIN_RAM_BYTES)/2,$(MAIN_RAM)+$(MAIN_RAM_BYTES)/2,$(MAIN_RAM_BYTES)/2,0x40000) \
	    -Dfree_memory_start=__heap_start -Dfree_memory_end=__heap_end \
	    -o $@ $^ $(DRIVER)/lib$(NAME).a -lm
