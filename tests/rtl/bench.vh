// What every self-checking bench has: a clock, seeded chance, and one way to end.
// tests/e2e/test_rtl_modules.py runs them, and expects "passed" as the only line.
reg clk = 0;
integer seed = SEED;

always #5 clk = !clk;

function integer between(input integer least, input integer most);
    between = least + $unsigned($random(seed)) % (most - least + 1);
endfunction

function chance(input integer percent);
    chance = between(0, 99) < percent;
endfunction

// An unknown value fails too.
task check(input holds, input [8*60-1:0] what);
    if (holds !== 1'b1) begin
        $display("seed %0d, clock %0d: %0s is wrong", SEED, $time / 10, what);
        $finish;
    end
endtask

task pass;
    begin
        $display("passed");
        $finish;
    end
endtask
