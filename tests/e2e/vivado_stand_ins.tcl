# Runs a script with stand-ins for Vivado's commands: tclsh vivado_stand_ins.tcl SCRIPT [ARGUMENT...]
# Each action is printed as a line of words with tabs between. Any other command is an error.

proc record {args} {
    puts [join $args \t]
}

foreach action {
    update_ip_catalog create_bd_design create_bd_cell create_clock
    apply_bd_automation connect_bd_net connect_bd_intf_net make_bd_pins_external
    make_bd_intf_pins_external assign_bd_address validate_bd_design save_bd_design add_files
    launch_runs open_run
} {
    interp alias {} $action {} record $action
}

# An object is its name.
proc last_word {args} {
    lindex $args end
}

foreach query {
    get_bd_cells get_bd_pins get_bd_intf_pins get_bd_addr_segs get_files get_ports make_wrapper
    current_project current_fileset get_runs
} {
    interp alias {} $query {} last_word
}

proc get_ipdefs {pattern} {
    lmap version {5.10 5.9} {string map [list * $version] $pattern}
}

# As in batch mode, boards from the Store are found only once its folder is on the path.
namespace eval xhub {proc get_xstores {name} {return $name}}
set parameters(board.repoPaths) /my/boards

proc get_param {name} {
    return $::parameters($name)
}

proc set_param {name value} {
    record set_param $name $value
    set ::parameters($name) $value
}

proc get_board_parts {quiet pattern} {
    if {[info exists ::env(NO_BOARD_FILES)] || "/the store" ni $::parameters(board.repoPaths)} {
        return {}
    }
    foreach board {xilinx.com:kv260_som avnet.com:ultra96v2 tul.com.tw:pynq-z2} {
        lappend installed $board:part0:1.10 $board:part0:1.9
    }
    lsearch -all -inline $installed $pattern
}

proc create_project {args} {
    record create_project {*}$args
    if {[file exists onnx2rtl_project] && "-force" ni $args} {
        error "the project already exists"
    }
    file mkdir onnx2rtl_project
}

# A fabric clock is a PLL's divided by a whole number. As under Ultra96's preset, a ZynqMP's stays at
# 100 MHz until the override is cleared.
set overridden 1
set clock_mhz_made 100

proc set_property {args} {
    record set_property {*}$args
    dict for {key value} [expr {[lindex $args 0] eq "-dict" ? [lindex $args 1] : ""}] {
        switch -- $key {
            CONFIG.PSU__OVERRIDE__BASIC_CLOCK {set ::overridden $value}
            CONFIG.PCW_FPGA0_PERIPHERAL_FREQMHZ {divide 1000.0 $value}
            CONFIG.PSU__CRL_APB__PL0_REF_CTRL__FREQMHZ {if {!$::overridden} {divide 2999.97 $value}}
        }
    }
}

proc divide {pll_mhz wanted_mhz} {
    set ::clock_mhz_made [expr {$pll_mhz / round($pll_mhz / $wanted_mhz)}]
}

proc setting {name usual} {
    expr {[info exists ::env($name)] ? $::env($name) : "$usual"}
}

proc version {short} {
    return 2024.1
}

# Rows as a 7-series device has them.
proc report_utilization {return_string} {
    return {
| Slice LUTs                 | 31000 |     0 |          0 |     53200 | 58.27 |
|   LUT as Logic             | 29000 |     0 |          0 |     53200 | 54.51 |
| Slice Registers            | 33000 |     0 |          0 |    106400 | 31.02 |
| Block RAM Tile    | 125.5 |     0 |          0 |       140 | 89.64 |
| DSPs           |  170 |     0 |          0 |       220 | 77.27 |
}
}

proc get_property {name object} {
    switch -- $name {
        LOCAL_ROOT_DIR {return "/the store"}
        PROGRESS {return [setting PROGRESS 100%]}
        STATS.WNS {return [setting SETUP_SLACK 2.000]}
        STATS.WHS {return [setting HOLD_SLACK 0.020]}
        CONFIG.PCW_ACT_FPGA0_PERIPHERAL_FREQMHZ -
        CONFIG.PSU__CRL_APB__PL0_REF_CTRL__ACT_FREQMHZ {return $::clock_mhz_made}
        default {error "no property $name"}
    }
}

proc write_hw_platform {args} {
    record write_hw_platform {*}$args
    close [open [lindex $args end] w]
}

proc wait_on_run {run} {
    foreach {name text} {
        onnx2rtl.runs/impl_1/system_wrapper.bit bitstream
        onnx2rtl.gen/sources_1/bd/system/hw_handoff/system.hwh handoff
    } {
        file mkdir [file dirname onnx2rtl_project/$name]
        set file [open onnx2rtl_project/$name w]
        puts -nonewline $file $text
        close $file
    }
}

set argv [lassign $argv script]
source $script
