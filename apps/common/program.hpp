#pragma once

// The manners that the programs share.

#include <functional>
#include <string>
#include <vector>

namespace demo {

/// The text with a space for each control character, so that a file cannot steer the terminal.
std::string printable(std::string text);

/// Runs a program's body and gives its exit status. The body returns notes for the user. They, or
/// else its one error, go to standard error.
int run_program(const char* name, const std::function<std::vector<std::string>()>& body);

/// A file to write, and the flag that names it. An empty path is none.
struct Output {
    std::string flag;
    std::string path;
};

/// Throws if an output is an input or another output, under any name, or has no folder to go in.
void check_outputs(const std::vector<Output>& outputs, const std::vector<std::string>& inputs);

} // namespace demo
