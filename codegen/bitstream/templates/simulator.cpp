// A board's whole design under Verilator. Its serial pins, bit by bit, become a pseudo-terminal,
// whose name is the first line that this prints. It runs until it is stopped.
#include "Vboard_top.h"

#include <cstdio>
#include <fcntl.h>
#include <filesystem>
#include <pty.h>
#include <unistd.h>

namespace {

constexpr double clocks_a_bit = CLOCKS_A_BIT;
constexpr int bits_a_byte = 10, idle_clocks_between_reads = 256;

// From the terminal to the design.
struct Sender {
    int terminal;
    int frame = -1; // the start bit, the byte and the stop bit; or -1 while idle
    int clocks = 0;

    bool tick() {
        unsigned char byte = 0;
        clocks++;
        if (frame >= 0 ? clocks >= bits_a_byte * clocks_a_bit
                       : clocks >= idle_clocks_between_reads) {
            frame = read(terminal, &byte, 1) == 1 ? byte << 1 | 1 << 9 : -1;
            clocks = 0;
        }
        return frame >> static_cast<int>(clocks / clocks_a_bit) & 1;
    }
};

// From the design to the terminal. Each bit is judged at its middle.
struct Receiver {
    int terminal;
    int clocks = -1; // since the start bit began; or -1 while idle
    int bits = 0, frame = 0;
    bool was_high = false;

    void tick(bool level) {
        if (clocks >= 0 || (was_high && !level))
            clocks++;
        was_high = level;
        if (clocks < (bits + 0.5) * clocks_a_bit)
            return;
        frame |= level << bits;
        if (++bits < bits_a_byte)
            return;
        // As on a real line, a byte is lost if it has no stop bit, or if nobody reads.
        const unsigned char byte = frame >> 1 & 0xff;
        if (level && write(terminal, &byte, 1) != 1)
            std::fputs("a byte was lost\n", stderr);
        clocks = -1;
        bits = frame = 0;
    }
};

} // namespace

int main(int argc, char **argv) {
    // The memories' first contents lie beside the program.
    std::filesystem::current_path(std::filesystem::read_symlink("/proc/self/exe").parent_path());
    termios raw{};
    cfmakeraw(&raw);
    int terminal = -1, far_end = -1;
    if (openpty(&terminal, &far_end, nullptr, &raw, nullptr) != 0) {
        std::perror("cannot open a pseudo-terminal");
        return 1;
    }
    fcntl(terminal, F_SETFL, O_NONBLOCK);
    std::printf("%s\n", ttyname(far_end));
    std::fflush(stdout);

    VerilatedContext context;
    context.commandArgs(argc, argv);
    Vboard_top design{&context};
    Sender sender{terminal};
    Receiver receiver{terminal};
    while (!context.gotFinish()) {
        design.serial_rx = sender.tick();
        design.clk = 0;
        design.eval();
        design.clk = 1;
        design.eval();
        receiver.tick(design.serial_tx);
    }
    return 1;
}
