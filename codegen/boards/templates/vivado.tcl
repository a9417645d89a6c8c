set package [file dirname [file dirname [file normalize [info script]]]]

# The newest version of one of Xilinx's blocks.
proc add_block {type name} {
    set versions [lsort -dictionary [get_ipdefs xilinx.com:ip:$type:*]]
    create_bd_cell -type ip -vlnv [lindex $versions end] $name
}

proc configure {name settings} {
    dict for {key value} $settings {
        lappend properties CONFIG.$key $value
    }
    set_property -dict $properties [get_bd_cells $name]
}

proc connect {from args} {
    foreach to $args {
        connect_bd_net [get_bd_pins $from] [get_bd_pins $to]
    }
}

proc connect_bus {from to} {
    connect_bd_intf_net [get_bd_intf_pins $from] [get_bd_intf_pins $to]
}

# An interconnect converts the width and the protocol.
proc bridge {name masters slaves clock} {
    add_block smartconnect $name
    configure $name [list NUM_SI [llength $masters] NUM_MI [llength $slaves]]
    foreach master $masters {
        connect_bus $master $name/[format S%02d_AXI [lsearch -exact $masters $master]]
    }
    foreach slave $slaves {
        connect_bus $name/[format M%02d_AXI [lsearch -exact $slaves $slave]] $slave
    }
    connect $clock $name/aclk
    connect reset/peripheral_aresetn $name/aresetn
}

# The processor makes the fabric's clock by dividing, and silently takes the nearest that it can.
proc check_clock {property clock_mhz} {
    set actual [get_property CONFIG.$property [get_bd_cells ps]]
    if {abs($actual - $clock_mhz) > 0.001 * $clock_mhz} {
        error "the processor gives $actual MHz, not $clock_mhz: set clock_mhz to one that it can make"
    }
}

# A name without a version stands for the newest that is installed.
proc find_board {board} {
    set installed [concat [get_board_parts -quiet $board] [get_board_parts -quiet $board:*]]
    if {$installed eq ""} {
        error "Vivado has no board files for $board: install them from the Vivado Store"
    }
    lindex [lsort -dictionary $installed] end
}

# In batch mode, Vivado does not look where its Store installs boards. Without a Store, it has none.
proc use_board_store {} {
    if {![catch {get_property LOCAL_ROOT_DIR [xhub::get_xstores xilinx_board_store]} store]} {
        set_param board.repoPaths [concat [get_param board.repoPaths] [list $store]]
    }
}

# The first number of one row of Vivado's table of utilization. A device may lack the row.
proc used {table label} {
    expr {[regexp "\\| +(?:$label)\\*? +\\| +(\[0-9.\]+)" $table row amount] ? $amount : 0}
}

# Writes implementation.json, and gives whether timing is met.
proc report_design {} {
    set slacks [lmap kind {WNS WHS} {get_property STATS.$kind [get_runs impl_1]}]
    open_run impl_1
    set table [report_utilization -return_string]
    set file [open implementation.json w]
    puts $file "{\"tool\": \"Vivado [version -short]\",
        \"setup_slack_ns\": [lindex $slacks 0], \"hold_slack_ns\": [lindex $slacks 1],
        \"luts\": [used $table {Slice LUTs|CLB LUTs}],
        \"flip_flops\": [used $table {Slice Registers|CLB Registers}],
        \"dsps\": [used $table DSPs], \"block_rams\": [used $table {Block RAM Tile}],
        \"urams\": [used $table URAM]}"
    close $file
    expr {[tcl::mathfunc::min {*}$slacks] >= 0}
}

# PYNQ wants two files of one name. It would read a design.xsa in place of design.hwh, and fail.
proc export_design {} {
    set project onnx2rtl_project/onnx2rtl
    file copy -force $project.runs/impl_1/system_wrapper.bit design.bit
    set handoffs [glob $project.{gen,srcs}/sources_1/bd/system/hw_handoff/system.hwh]
    file copy -force [lindex $handoffs 0] design.hwh
    write_hw_platform -fixed -include_bit -force onnx2rtl.xsa
}

# Each of these adds a processing system, and returns the names of its pins. A second master gets
# HP2, because HP0 and HP1 of a Zynq-7000 share one port of the memory controller.
proc add_zynq7 {clock_mhz masters} {
    add_block processing_system7 ps
    apply_bd_automation -rule xilinx.com:bd_rule:processing_system7 \
        -config {make_external "FIXED_IO, DDR" apply_board_preset 1} [get_bd_cells ps]
    configure ps [list PCW_USE_M_AXI_GP0 1 PCW_USE_S_AXI_HP0 1 PCW_S_AXI_HP0_DATA_WIDTH 64 \
        PCW_USE_FABRIC_INTERRUPT 1 PCW_IRQ_F2P_INTR 1 PCW_FPGA0_PERIPHERAL_FREQMHZ $clock_mhz]
    check_clock PCW_ACT_FPGA0_PERIPHERAL_FREQMHZ $clock_mhz
    set pins {clock FCLK_CLK0 reset FCLK_RESET0_N interrupt IRQ_F2P master M_AXI_GP0
        slaves S_AXI_HP0 bus_clocks {M_AXI_GP0_ACLK S_AXI_HP0_ACLK}}
    if {[llength $masters] > 1} {
        configure ps {PCW_USE_S_AXI_HP2 1 PCW_S_AXI_HP2_DATA_WIDTH 64}
        dict lappend pins slaves S_AXI_HP2
        dict lappend pins bus_clocks S_AXI_HP2_ACLK
    }
    return $pins
}

proc add_zynqmp {clock_mhz masters} {
    add_block zynq_ultra_ps_e ps
    apply_bd_automation -rule xilinx.com:bd_rule:zynq_ultra_ps_e \
        -config {apply_board_preset 1} [get_bd_cells ps]
    # Ultra96's preset fixes every divider, and a frequency that we ask for would be ignored.
    configure ps {PSU__OVERRIDE__BASIC_CLOCK 0}
    # The device-tree overlay states the same port widths.
    configure ps [list PSU__USE__M_AXI_GP0 1 PSU__MAXIGP0__DATA_WIDTH 128 \
        PSU__USE__M_AXI_GP1 0 PSU__USE__M_AXI_GP2 0 \
        PSU__USE__S_AXI_GP2 1 PSU__SAXIGP2__DATA_WIDTH 128 PSU__USE__IRQ0 1 \
        PSU__FPGA_PL0_ENABLE 1 PSU__CRL_APB__PL0_REF_CTRL__FREQMHZ $clock_mhz]
    check_clock PSU__CRL_APB__PL0_REF_CTRL__ACT_FREQMHZ $clock_mhz
    set pins {clock pl_clk0 reset pl_resetn0 interrupt pl_ps_irq0 master M_AXI_HPM0_FPD
        slaves S_AXI_HP0_FPD bus_clocks {maxihpm0_fpd_aclk saxihp0_fpd_aclk}}
    if {[llength $masters] > 1} {
        configure ps {PSU__USE__S_AXI_GP4 1 PSU__SAXIGP4__DATA_WIDTH 128}
        dict lappend pins slaves S_AXI_HP2_FPD
        dict lappend pins bus_clocks saxihp2_fpd_aclk
    }
    return $pins
}

proc connect_clock {pins} {
    set clock ps/[dict get $pins clock]
    add_block proc_sys_reset reset
    connect $clock onnx2rtl_0/aclk reset/slowest_sync_clk
    foreach pin [dict get $pins bus_clocks] {
        connect $clock ps/$pin
    }
    connect ps/[dict get $pins reset] reset/ext_reset_in
    connect reset/peripheral_aresetn onnx2rtl_0/aresetn
    return $clock
}

proc connect_tiled_core {pins masters register_address register_bytes} {
    set clock [connect_clock $pins]
    connect onnx2rtl_0/irq ps/[dict get $pins interrupt]
    bridge registers ps/[dict get $pins master] onnx2rtl_0/s_axi $clock
    foreach master $masters slave [dict get $pins slaves] {
        bridge ${master}_memory onnx2rtl_0/$master ps/$slave $clock
    }
    assign_bd_address -offset $register_address -range $register_bytes \
        [get_bd_addr_segs onnx2rtl_0/s_axi/registers]
}

# Gives a stream its own DMA engine, named as it is with dma_ before, and returns the engine's master.
# The engine's beats divide the core's, so that none is partly filled.
proc add_dma {stream beat_bytes is_input clock} {
    set dma dma_$stream
    set way [expr {$is_input ? "mm2s" : "s2mm"}]
    set side [expr {$is_input ? "m" : "s"}]
    set dma_bytes [expr {min($beat_bytes & -$beat_bytes, 8)}]
    add_block axi_dma $dma
    configure $dma [list c_include_sg 0 c_sg_include_stscntrl_strm 0 c_sg_length_width 26 \
        c_include_mm2s $is_input c_include_s2mm [expr {!$is_input}] \
        c_m_axi_${way}_data_width 64 c_${side}_axis_${way}_tdata_width [expr {8 * $dma_bytes}]]
    connect $clock $dma/s_axi_lite_aclk $dma/m_axi_${way}_aclk
    connect reset/peripheral_aresetn $dma/axi_resetn

    set ends [list $dma/[string toupper ${side}_axis_$way] onnx2rtl_0/$stream]
    set widths [list $dma_bytes $beat_bytes]
    lassign [expr {$is_input ? $ends : [lreverse $ends]}] from to
    lassign [expr {$is_input ? $widths : [lreverse $widths]}] from_bytes to_bytes
    if {$from_bytes != $to_bytes} {
        if {$beat_bytes > 512} {
            error "$stream has beats of $beat_bytes bytes, and Vivado converts at most 512: compile with a longer --interval"
        }
        set converter width_$stream
        add_block axis_dwidth_converter $converter
        configure $converter [list S_TDATA_NUM_BYTES $from_bytes M_TDATA_NUM_BYTES $to_bytes HAS_TLAST 1]
        connect $clock $converter/aclk
        connect reset/peripheral_aresetn $converter/aresetn
        connect_bus $from $converter/S_AXIS
        set from $converter/M_AXIS
    }
    connect_bus $from $to
    return $dma/M_AXI_[string toupper $way]
}

proc connect_streaming_core {pins inputs outputs} {
    set clock [connect_clock $pins]
    dict for {stream beat_bytes} [dict merge $inputs $outputs] {
        lappend engines [add_dma $stream $beat_bytes [dict exists $inputs $stream] $clock]
        lappend controls dma_$stream/S_AXI_LITE
    }
    bridge registers ps/[dict get $pins master] $controls $clock
    bridge memory $engines ps/[dict get $pins slaves] $clock
}

if {$part eq ""} {
    error "the target names no device: set part at the top of this script"
}
use_board_store
create_project -force onnx2rtl onnx2rtl_project -part $part
if {$board ne ""} {
    set_property board_part [find_board $board] [current_project]
}
set_property ip_repo_paths [list $package/rtl] [current_project]
update_ip_catalog

create_bd_design system
create_bd_cell -type ip -vlnv onnx2rtl:accelerator:onnx2rtl_top:1.0 onnx2rtl_0
if {$processor eq "none"} {
    set buses [dict keys [dict merge $inputs $outputs]]
    set lone {onnx2rtl_0/aclk onnx2rtl_0/aresetn}
    if {$masters ne ""} {
        set buses [concat s_axi $masters]
        lappend lone onnx2rtl_0/irq
    }
    foreach bus $buses {
        make_bd_intf_pins_external [get_bd_intf_pins onnx2rtl_0/$bus]
    }
    make_bd_pins_external [get_bd_pins $lone]
} elseif {$masters ne ""} {
    connect_tiled_core [add_$processor $clock_mhz $masters] $masters $register_address $register_bytes
} else {
    connect_streaming_core [add_$processor $clock_mhz $masters] $inputs $outputs
}
assign_bd_address
validate_bd_design
save_bd_design
add_files -norecurse [list [make_wrapper -files [get_files system.bd] -top]]
set_property top system_wrapper [current_fileset]

if {"bitstream" in $argv} {
    launch_runs impl_1 -to_step write_bitstream
    wait_on_run impl_1
    if {[get_property PROGRESS [get_runs impl_1]] ne "100%"} {
        error "Vivado could not implement the design: see runme.log in onnx2rtl_project/onnx2rtl.runs"
    }
    if {[report_design]} {
        export_design
    } elseif {"reporting" ni $argv} {
        error "the design misses its timing: lower clock_mhz"
    }
}
