#include "codegen/boards/synthesis.h"

#include "codegen/boards/cells.h"

#define WRAPPER "timing_wrapper"

// The core has more ports than a device has pins. A shift register feeds its inputs and another
// gathers its outputs, so nothing is optimised away and the paths at the ports are timed too.
static bool write_wrapper(const tool_job *work, const synthesis_options *options) {
    const int count = options->port_count;
    const core_port *ports = options->ports;
    text connections = {.pool = work->pool};
    int bits[2] = {0, 0}; // in, out
    for (const core_port *port = ports + 1; port < ports + count; port++) {
        text_print(&connections, ",\n        .%s(%s[%d +: %d])", port->name,
                   port->is_output ? "outputs" : "inputs_q", bits[port->is_output], port->bits);
        bits[port->is_output] += port->bits;
    }
    text out = {.pool = work->pool};
    text_print(&out,
               "module " WRAPPER " (input wire aclk, input wire serial_i, output wire serial_o);\n"
               "    localparam INPUTS = %d, OUTPUTS = %d;\n"
               "    reg [INPUTS-1:0] inputs_q;\n"
               "    reg [OUTPUTS-1:0] outputs_q;\n"
               "    wire [OUTPUTS-1:0] outputs;\n"
               "    always @(posedge aclk) begin\n"
               "        inputs_q <= {inputs_q[INPUTS-2:0], serial_i};\n"
               "        outputs_q <= (outputs_q >> 1) ^ outputs;\n"
               "    end\n"
               "    assign serial_o = outputs_q[0];\n"
               "    (* keep_hierarchy *) " RTL_TOP_MODULE " core (.aclk(aclk)%s);\n"
               "endmodule\n",
               bits[0], bits[1], text_string(&connections));
    return text_write_in(work->log, work->folder, WRAPPER ".v", &out);
}

static text script_for(const tool_job *work) {
    text script = {.pool = work->pool};
    text_line(&script, "read_verilog -defer " CORE_SOURCE);
    if (!family_is_xilinx(work->where->family)) {
        text_line(&script, "read_verilog -defer " WRAPPER ".v");
        text_line(&script, "%s", lattice_synthesis_command(work, WRAPPER));
        text_line(&script, "hierarchy -top " RTL_TOP_MODULE); // the wrapper is not counted
        return script;
    }
    const bool is_ultrascale = work->where->family == FAMILY_XCUP;
    if (is_ultrascale) {
        // Yosys would build the adders of DSP_MODULE from LUTs, which Vivado does not.
        text_line(&script, "hierarchy -top " RTL_TOP_MODULE);
        text_line(&script, "blackbox *" DSP_MODULE "*");
    }
    // Given leave, Yosys puts any deep RAM in UltraRAM, which some of these devices lack.
    const bool ultra = is_ultrascale && (work->where->shape.ultra_ram ||
                                         work->where->device.amount[RESOURCE_URAMS] > 0);
    text_line(&script, "synth_xilinx -family %s%s -flatten -noiopad -noclkbuf -top " RTL_TOP_MODULE,
              family_names[work->where->family], ultra ? " -uram" : "");
    return script;
}

bool synthesize(const tool_job *work, const char *package_folder, const synthesis_options *options,
                synthesis_result *result) {
    const target *where = work->where;
    const bool is_lattice = !family_is_xilinx(where->family),
               routes = options->routing.stops != AFTER_SYNTHESIS && is_lattice;
    const tool nextpnr = nextpnr_tool(where->family, options->nextpnr);
    text script = script_for(work);
    *result = (synthesis_result){0};
    // A missing router is found out now, and not after minutes of synthesis.
    if (routes && (!check_lattice_part(work) || !tool_is_installed(work, nextpnr)))
        return false;
    if (!gather_core_source(work, package_folder) ||
        (is_lattice && !write_wrapper(work, options)) ||
        !run_yosys(work, yosys_tool(options->yosys), &script, result))
        return false;
    if (!routes || resources_first_excess(&result->used, &where->device) != RESOURCE_COUNT)
        return true;
    return run_nextpnr(work, nextpnr, &options->routing, result);
}
