#pragma once

#include <string>

namespace demo {

/// While one lives, a crash prints the program's name, the message and the signal on standard
/// error, and exits with 1. Only one may live at a time.
class CrashReport {
public:
    explicit CrashReport(const std::string& message);
    CrashReport(const CrashReport&) = delete;
    CrashReport& operator=(const CrashReport&) = delete;
    ~CrashReport();
};

} // namespace demo
