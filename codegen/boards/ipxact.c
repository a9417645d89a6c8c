#include "codegen/boards/integration.h"
#include "codegen/boards/ports.h"

#include <stdarg.h>
#include <string.h>

// No user's text reaches this file, so nothing needs escaping.
typedef struct {
    text *out;
    const char *open[12];
    int depth;
    const core_port *ports;
    int port_count;
} writer;

static void begin(writer *xml, const char *tag) {
    xml->open[xml->depth++] = tag;
    text_line(xml->out, "<spirit:%s>", tag);
    xml->out->indent++;
}

static void end(writer *xml) {
    xml->out->indent--;
    text_line(xml->out, "</spirit:%s>", xml->open[--xml->depth]);
}

__attribute__((format(printf, 3, 4))) static void leaf(writer *xml, const char *tag,
                                                       const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    text_line(xml->out, "<spirit:%s>%s</spirit:%s>", tag,
              arena_vformat(xml->out->pool, format, arguments), tag);
    va_end(arguments);
}

static void begin_named(writer *xml, const char *tag, const char *name) {
    begin(xml, tag);
    leaf(xml, "name", "%s", name);
}

static void print_long(writer *xml, const char *tag, uint64_t value) {
    text_line(xml->out, "<spirit:%s spirit:format=\"long\">%llu</spirit:%s>", tag,
              (unsigned long long)value, tag);
}

typedef struct {
    const char *name;
    const char *library, *type; // of Xilinx's bus definition
    const char *role;           // "master" or "slave"
    const char *reference;      // an element within the role, or NULL
    const char *signal;         // the logical name of a lone port; NULL for an AXI bus
    const char *parameters[8][2];
} bus_interface;

static void print_port_map(writer *xml, const char *logical, const char *physical) {
    begin(xml, "portMap");
    begin_named(xml, "logicalPort", logical);
    end(xml);
    begin_named(xml, "physicalPort", physical);
    end(xml);
    end(xml);
}

static void print_interface(writer *xml, const bus_interface *bus) {
    begin_named(xml, "busInterface", bus->name);
    for (int abstract = 0; abstract < 2; abstract++)
        text_line(xml->out,
                  "<spirit:%s spirit:vendor=\"xilinx.com\" spirit:library=\"%s\" "
                  "spirit:name=\"%s%s\" spirit:version=\"1.0\"/>",
                  abstract ? "abstractionType" : "busType", bus->library, bus->type,
                  abstract ? "_rtl" : "");
    begin(xml, bus->role);
    if (bus->reference)
        text_line(xml->out, "<spirit:%s spirit:%s=\"%s\"/>", bus->reference, bus->reference,
                  bus->name);
    end(xml);
    begin(xml, "portMaps");
    if (bus->signal)
        print_port_map(xml, bus->signal, bus->name);
    for (const core_port *port = xml->ports; port < xml->ports + xml->port_count; port++)
        if (port->bus && strcmp(port->bus, bus->name) == 0)
            print_port_map(xml, upper_case(xml->out->pool, port->signal), port->name);
    end(xml);
    begin(xml, "parameters");
    for (int i = 0; bus->parameters[i][0]; i++) {
        begin_named(xml, "parameter", bus->parameters[i][0]);
        text_line(xml->out, "<spirit:value spirit:id=\"BUSIFPARAM_VALUE.%s.%s\">%s</spirit:value>",
                  upper_case(xml->out->pool, bus->name), bus->parameters[i][0],
                  bus->parameters[i][1]);
        end(xml);
    }
    end(xml);
    end(xml);
}

// `clocked` names the buses, with colons between.
static void print_clock_and_reset(writer *xml, const char *clocked) {
    print_interface(
        xml, &(bus_interface){"aclk",
                              "signal",
                              "clock",
                              "slave",
                              NULL,
                              "CLK",
                              {{"ASSOCIATED_BUSIF", clocked}, {"ASSOCIATED_RESET", "aresetn"}}});
    print_interface(
        xml, &(bus_interface){
                 "aresetn", "signal", "reset", "slave", NULL, "RST", {{"POLARITY", "ACTIVE_LOW"}}});
}

static void print_stream_interfaces(writer *xml, stream_buses buses) {
    arena *pool = xml->out->pool;
    text clocked = {.pool = pool};
    begin(xml, "busInterfaces");
    for (const stream_bus *bus = buses.items; bus < buses.items + buses.count; bus++) {
        text_print(&clocked, "%s%s", clocked.length ? ":" : "", bus->name);
        print_interface(xml, &(bus_interface){
                                 bus->name,
                                 "interface",
                                 "axis",
                                 bus->is_output ? "master" : "slave",
                                 NULL,
                                 NULL,
                                 {{"TDATA_NUM_BYTES", arena_format(pool, "%d", bus->beat_bytes)}}});
    }
    print_clock_and_reset(xml, text_string(&clocked));
    end(xml);
}

static void print_interfaces(writer *xml, const core_config *core) {
    const char *burst = arena_format(xml->out->pool, "%d", core->burst_beats);
    const char *each = core->ports > 1 ? "8" : "16";
    bus_interface master = {NULL,
                            "interface",
                            "aximm",
                            "master",
                            "addressSpaceRef",
                            NULL,
                            {{"PROTOCOL", "AXI4"},
                             {"MAX_BURST_LENGTH", burst},
                             {"SUPPORTS_NARROW_BURST", "0"},
                             {"NUM_READ_OUTSTANDING", each},
                             {"NUM_WRITE_OUTSTANDING", each}}};
    begin(xml, "busInterfaces");
    print_interface(xml, &(bus_interface){"s_axi",
                                          "interface",
                                          "aximm",
                                          "slave",
                                          "memoryMapRef",
                                          NULL,
                                          {{"PROTOCOL", "AXI4LITE"}}});
    print_clock_and_reset(xml, core->ports > 1 ? "s_axi:m_axi:m1_axi" : "s_axi:m_axi");
    print_interface(xml, &(bus_interface){"irq",
                                          "signal",
                                          "interrupt",
                                          "master",
                                          NULL,
                                          "INTERRUPT",
                                          {{"SENSITIVITY", "LEVEL_HIGH"}}});
    for (int port = 0; port < core->ports; port++) {
        master.name = master_name(port);
        print_interface(xml, &master);
    }
    end(xml);
}

static void print_addresses(writer *xml, const core_config *core) {
    begin(xml, "addressSpaces");
    for (int port = 0; port < core->ports; port++) {
        begin_named(xml, "addressSpace", master_name(port));
        // In hexadecimal, since 2^64 fits no integer.
        text_line(xml->out, "<spirit:range spirit:format=\"long\">0x%d%0*d</spirit:range>",
                  1 << core->address_bits % 4, core->address_bits / 4, 0);
        print_long(xml, "width", (uint64_t)core->bus_bits);
        end(xml);
    }
    end(xml);
    begin(xml, "memoryMaps");
    begin_named(xml, "memoryMap", "s_axi");
    begin_named(xml, "addressBlock", "registers");
    print_long(xml, "baseAddress", 0);
    print_long(xml, "range", 4096); // the least that Vivado maps
    print_long(xml, "width", 32);
    leaf(xml, "usage", "register");
    end(xml);
    end(xml);
    end(xml);
}

static void print_view(writer *xml, const char *name, const char *tool) {
    begin_named(xml, "view", name);
    leaf(xml, "envIdentifier", ":vivado.xilinx.com:%s", tool);
    leaf(xml, "language", "Verilog");
    leaf(xml, "modelName", RTL_TOP_MODULE);
    begin(xml, "fileSetRef");
    leaf(xml, "localName", "%s_view_fileset", name);
    end(xml);
    end(xml);
}

static void print_port(writer *xml, const core_port *port) {
    begin_named(xml, "port", port->name);
    begin(xml, "wire");
    leaf(xml, "direction", "%s", port->is_output ? "out" : "in");
    if (port->bits > 1) {
        begin(xml, "vector");
        print_long(xml, "left", (uint64_t)port->bits - 1);
        print_long(xml, "right", 0);
        end(xml);
    }
    end(xml);
    end(xml);
}

static void print_file_set(writer *xml, const char *view, name_list files) {
    begin_named(xml, "fileSet", arena_format(xml->out->pool, "%s_view_fileset", view));
    for (int i = 0; i < files.count; i++) {
        begin_named(xml, "file", files.names[i]);
        leaf(xml, "fileType", "verilogSource");
        if (strstr(files.names[i], ".vh"))
            leaf(xml, "isIncludeFile", "true");
        end(xml);
    }
    end(xml);
}

static void print_vendor_extensions(writer *xml) {
    static const char *const families[] = {"artix7",    "kintex7",    "virtex7",     "spartan7",
                                           "zynq",      "artixuplus", "kintexuplus", "virtexuplus",
                                           "zynquplus", NULL};
    begin(xml, "vendorExtensions");
    text_line(xml->out, "<xilinx:coreExtensions>");
    text_line(xml->out, "    <xilinx:supportedFamilies>");
    for (const char *const *family = families; *family; family++)
        text_line(xml->out,
                  "        <xilinx:family xilinx:lifeCycle=\"Production\">%s</xilinx:family>",
                  *family);
    text_line(xml->out, "    </xilinx:supportedFamilies>");
    text_line(xml->out, "    <xilinx:taxonomies><xilinx:taxonomy>/UserIP</xilinx:taxonomy>"
                        "</xilinx:taxonomies>");
    text_line(xml->out, "    <xilinx:displayName>onnx2rtl core</xilinx:displayName>");
    text_line(xml->out, "    <xilinx:coreRevision>1</xilinx:coreRevision>");
    text_line(xml->out, "</xilinx:coreExtensions>");
    end(xml);
}

static writer begin_component(text *out) {
    writer xml = {.out = out, .open = {"component"}, .depth = 1};
    text_line(out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>");
    text_line(out, "<spirit:component xmlns:xilinx=\"http://www.xilinx.com\" "
                   "xmlns:spirit=\"http://www.spiritconsortium.org/XMLSchema/SPIRIT/1685-2009\">");
    out->indent++;
    leaf(&xml, "vendor", "onnx2rtl");
    leaf(&xml, "library", "accelerator");
    leaf(&xml, "name", RTL_TOP_MODULE);
    leaf(&xml, "version", "1.0");
    return xml;
}

static void end_component(writer *xml, name_list verilog_files, const char *description) {
    static const char synthesis[] = "xilinx_anylanguagesynthesis";
    static const char simulation[] = "xilinx_anylanguagebehavioralsimulation";
    begin(xml, "model");
    begin(xml, "views");
    print_view(xml, synthesis, "synthesis");
    print_view(xml, simulation, "simulation");
    end(xml);
    begin(xml, "ports");
    for (int i = 0; i < xml->port_count; i++)
        print_port(xml, &xml->ports[i]);
    end(xml);
    end(xml);
    begin(xml, "fileSets");
    print_file_set(xml, synthesis, verilog_files);
    print_file_set(xml, simulation, verilog_files);
    end(xml);
    leaf(xml, "description", "Neural network accelerator: %s", description);
    print_vendor_extensions(xml);
    end(xml);
}

void print_ipxact(text *out, const core_config *core, name_list verilog_files) {
    writer xml = begin_component(out);
    xml.ports = core_ports(out->pool, core, &xml.port_count);
    print_interfaces(&xml, core);
    print_addresses(&xml, core);
    end_component(&xml, verilog_files,
                  arena_format(out->pool, "%dx%dx%d array, %d-bit activations", core->pixel_lanes,
                               core->input_lanes, core->output_lanes, core->activation_bits));
}

void print_stream_ipxact(text *out, stream_buses buses, name_list verilog_files) {
    writer xml = begin_component(out);
    xml.ports = stream_ports(out->pool, buses, &xml.port_count);
    print_stream_interfaces(&xml, buses);
    end_component(&xml, verilog_files, "a streaming core");
}
