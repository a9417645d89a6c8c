#include "codegen/boards/integration.h"

#include "base/embedded.h"
#include "base/numbers.h"
#include "codegen/boards/ports.h"

#include <ctype.h>

enum { PAGE_BYTES = 4096 };

const char *upper_case(arena *pool, const char *name) {
    char *copy = arena_format(pool, "%s", name);
    for (char *letter = copy; *letter; letter++)
        *letter = (char)toupper((unsigned char)*letter);
    return copy;
}

void print_clock_constraint(text *out, const target *where) {
    text_line(out, "# For the core alone. In a larger design, constrain the source of aclk.");
    if (where->family == FAMILY_ECP5)
        text_line(out, "FREQUENCY PORT \"aclk\" %g MHZ;", where->clock_mhz);
    else if (where->family == FAMILY_ICE40)
        text_line(out, "set_frequency aclk %g", where->clock_mhz);
    else
        text_line(out, "create_clock -name aclk -period %.3f [get_ports aclk]",
                  1000 / where->clock_mhz);
}

// Each stream's name and the bytes of its beat, as a Tcl dictionary.
static void print_streams(text *out, stream_buses buses, bool outputs) {
    text_print(out, "set %s {", outputs ? "outputs" : "inputs");
    for (int i = 0; i < buses.count; i++)
        if (buses.items[i].is_output == outputs)
            text_print(out, " %s %d", buses.items[i].name, buses.items[i].beat_bytes);
    text_print(out, " }\n");
}

// The target's reader allows no character in `part` or `board` that means anything to Tcl.
void print_vivado_script(text *out, const target *where, const core_config *core,
                         stream_buses streams) {
    text_line(out, "# Builds a Vivado block design around the core, in ./onnx2rtl_project:");
    text_line(out, "#     vivado -mode batch -source vivado.tcl [-tclargs bitstream]");
    text_line(out, "set part {%s}", where->part);
    text_line(out, "set board {%s}", where->board);
    text_line(out, "set processor %s", processor_names[where->processor]);
    text_line(out, "set masters {%s%s}", streams.count ? "" : master_name(0),
              core->ports > 1 ? arena_format(out->pool, " %s", master_name(1)) : "");
    print_streams(out, streams, false);
    print_streams(out, streams, true);
    text_line(out, "set clock_mhz %g", where->clock_mhz);
    text_line(out, "set register_address 0x%llx", (long long)where->register_address);
    text_line(out, "set register_bytes 0x%x", REGISTER_WINDOW_BYTES);
    text_print(out, "\n%s", embedded_find("codegen/boards/templates/vivado.tcl")->bytes);
}

// A number as the one or two cells of the parent bus.
static const char *cells(arena *pool, int count, int64_t value) {
    unsigned low = (unsigned)value;
    return count == 1 ? arena_format(pool, "0x%x", low)
                      : arena_format(pool, "0x%x 0x%x", (unsigned)(value >> 32), low);
}

// A ZynqMP's port widths are set by software, and a bitstream loaded under Linux would be left with
// those of the boot image. These are the widths that vivado.tcl chooses.
static void print_port_widths(text *out, bool two_ports) {
    text_print(out,
               "    onnx2rtl-ports {\n"
               "        compatible = \"xlnx,afi-fpga\";\n"
               "        // 128 bits: reads and writes of %s, then both M_AXI_HPM*_FPD.\n"
               "        config-afi = <4 0>, <5 0>, %s<14 0xa00>;\n"
               "        resets = <&zynqmp_reset 116>; // pl_resetn0\n"
               "    };\n\n",
               two_ports ? "HP0 and HP2" : "HP0", two_ports ? "<8 0>, <9 0>, " : "");
}

void print_device_tree(text *out, const target *where, const core_config *core,
                       int64_t dram_bytes) {
    // The first fabric clock and interrupt of each processor, as Xilinx's kernels name them.
    static const struct {
        const char *clock, *controller;
        int interrupt, cells;
    } systems[] = {[PROCESSOR_ZYNQ7] = {"clkc 15", "intc", 29, 1},
                   [PROCESSOR_ZYNQMP] = {"zynqmp_clk 71", "gic", 89, 2}};
    int kind = where->processor;
    int count = systems[kind].cells;
    int64_t buffer_bytes = round_up(max64(dram_bytes, 1), PAGE_BYTES);
    text_print(
        out,
        "// Compile with: dtc -@ -O dtb -o onnx2rtl.dtbo onnx2rtl.dts\n"
        "// The drivers of the xlnx,* nodes are in AMD's kernels, and not in mainline Linux.\n"
        "// The kernel's command line needs uio_pdrv_genirq.of_id=generic-uio.\n"
        "/dts-v1/;\n/plugin/;\n\n"
        "&amba {\n"
        "    #address-cells = <%d>;\n"
        "    #size-cells = <%d>;\n\n",
        count, count);
    text_print(out,
               "    onnx2rtl-clock {\n"
               "        compatible = \"xlnx,fclk\";\n"
               "        clocks = <&%s>;\n"
               "        assigned-clocks = <&%s>;\n"
               "        assigned-clock-rates = <%.0f>;\n"
               "    };\n\n",
               systems[kind].clock, systems[kind].clock, where->clock_mhz * 1e6);
    if (where->processor == PROCESSOR_ZYNQMP)
        print_port_widths(out, core->ports > 1);
    text_print(out,
               "    onnx2rtl@%llx {\n"
               "        compatible = \"generic-uio\";\n"
               "        reg = <%s %s>;\n"
               "        interrupt-parent = <&%s>;\n"
               "        interrupts = <0 %d 4>; // shared, level high\n"
               "    };\n\n",
               (long long)where->register_address, cells(out->pool, count, where->register_address),
               cells(out->pool, count, REGISTER_WINDOW_BYTES), systems[kind].controller,
               systems[kind].interrupt);
    text_print(out,
               "    // Room for this model. Several models need the sum of their sizes.\n"
               "    onnx2rtl-memory {\n"
               "        compatible = \"ikwzm,u-dma-buf\";\n"
               "        device-name = \"udmabuf0\";\n"
               "        size = <%s>;\n"
               "        dma-mask = <%d>;\n"
               "    };\n"
               "};\n",
               cells(out->pool, buffer_bytes >> 32 ? 2 : 1, buffer_bytes), core->address_bits);
}
