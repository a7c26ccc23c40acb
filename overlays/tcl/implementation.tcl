# Vivado: take the project that block_design.tcl made to a bitstream, and write down its slack.

proc finish_run {name args} {
    launch_runs $name -jobs $::settings(jobs) {*}$args
    wait_on_run $name
    if {[get_property PROGRESS [get_runs $name]] ne "100%"} {
        error "$name failed. Its messages are in vivado/overlay.runs/$name/runme.log."
    }
}

open_project vivado/overlay.xpr
set_property strategy Performance_ExplorePostRoutePhysOpt [get_runs impl_1]
finish_run synth_1
finish_run impl_1 -to_step write_bitstream

open_run impl_1
report_timing_summary -max_paths 20 -file timing.rpt
report_utilization -file utilization.rpt

# Vivado writes a bitstream whether or not timing is met, so the caller judges these.
set slack [open slack.txt w]
foreach check {setup hold} {
    foreach path [get_timing_paths -$check -max_paths 1 -nworst 1] {
        puts $slack "$check [get_property SLACK $path]"
    }
}
close $slack
close_project
