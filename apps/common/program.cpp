#include "common/program.hpp"

#include <algorithm>
#include <cstdio>
#include <filesystem>

namespace demo {
namespace {

namespace fs = std::filesystem;

/// Where writing to `path` would land, even through a link to a file that does not exist yet.
fs::path destination(fs::path path) {
    std::error_code ignored;
    for (int links = 0; links < 40 && fs::is_symlink(path, ignored); ++links) {
        path = path.parent_path() / fs::read_symlink(path, ignored);
    }
    return fs::weakly_canonical(fs::absolute(path), ignored);
}

bool same_file(const fs::path& output, const fs::path& other) {
    std::error_code ignored;
    if (other.empty()) {
        return false;
    }
    if (fs::exists(output, ignored)) {
        // Nothing is lost by writing twice to a device such as /dev/null.
        return fs::is_regular_file(output, ignored) && fs::equivalent(output, other, ignored);
    }
    return destination(output) == destination(other);
}

} // namespace

std::string printable(std::string text) {
    std::replace_if(
        text.begin(), text.end(), [](unsigned char c) { return c < ' ' || c == 0x7f; }, ' ');
    return text;
}

int run_program(const char* name, const std::function<std::vector<std::string>()>& body) {
    const auto say = [&](const std::string& message) {
        std::fflush(stdout);
        std::fprintf(stderr, "%s: %s\n", name, printable(message).c_str());
    };
    try {
        for (const std::string& note : body()) {
            say(note);
        }
        return 0;
    } catch (const std::exception& error) {
        say(error.what());
        return 1;
    }
}

void check_outputs(const std::vector<Output>& outputs, const std::vector<std::string>& inputs) {
    for (auto output = outputs.begin(); output != outputs.end(); ++output) {
        if (output->path.empty()) {
            continue;
        }
        const auto refuse = [&](const std::string& cause) {
            throw std::runtime_error(output->flag + '=' + output->path + ": " + cause);
        };
        if (!fs::is_directory(fs::absolute(output->path).parent_path())) {
            refuse("cannot write it: its folder does not exist");
        }
        if (fs::is_directory(output->path)) {
            refuse("cannot write it: it is a folder");
        }
        for (const std::string& input : inputs) {
            if (same_file(output->path, input)) {
                refuse("it would overwrite the input " + input + ": name another file");
            }
        }
        for (auto earlier = outputs.begin(); earlier != output; ++earlier) {
            if (same_file(output->path, earlier->path)) {
                refuse("it is the same file as " + earlier->flag + ": name another");
            }
        }
    }
}

} // namespace demo
