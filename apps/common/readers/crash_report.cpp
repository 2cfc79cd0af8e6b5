#include "common/readers/crash_report.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <vector>

namespace demo {
namespace {

struct Trap {
    int signal = 0;
    std::string line{};
    struct sigaction before {};
};

// A handler can reach nothing but globals, and may not allocate.
// NOLINTBEGIN(cppcoreguidelines-avoid-non-const-global-variables)
std::array<Trap, 5> traps{{{SIGSEGV}, {SIGABRT}, {SIGBUS}, {SIGFPE}, {SIGILL}}};
std::array<char, 262'144> handler_stack; // The crash may be that the thread's own is full.
stack_t stack_before;
// NOLINTEND(cppcoreguidelines-avoid-non-const-global-variables)

void report(int signal) {
    const std::string& line = std::ranges::find(traps, signal, &Trap::signal)->line;
    [[maybe_unused]] const auto written = write(STDERR_FILENO, line.data(), line.size());
    _exit(1);
}

} // namespace

CrashReport::CrashReport(const std::string& message) {
    const stack_t stack{handler_stack.data(), 0, handler_stack.size()};
    sigaltstack(&stack, &stack_before);
    struct sigaction action {};
    action.sa_handler = report;
    action.sa_flags = SA_ONSTACK;
    for (Trap& trap : traps) {
        trap.line = program_invocation_short_name + (": " + message);
        trap.line.append(" (").append(strsignal(trap.signal)).append(")\n");
        sigaction(trap.signal, &action, &trap.before);
    }
}

CrashReport::~CrashReport() {
    for (const Trap& trap : traps) {
        sigaction(trap.signal, &trap.before, nullptr);
    }
    sigaltstack(&stack_before, nullptr);
}

} // namespace demo
