#include "common/text.hpp"

#include <unicode/ucnv.h>
#include <unicode/unistr.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdio>
#include <cstring>
#include <memory>

namespace demo {
namespace {

// Old tools pad a text with zeros, or end it with Ctrl-Z.
bool is_blank(char c) {
    return c == ' ' || (c >= '\t' && c <= '\r') || c == '\0' || c == '\x1a';
}

std::optional<double> to_c_number(std::string_view word) {
    double value = 0.0;
    const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), value);
    if (error != std::errc() || end != word.data() + word.size()) {
        return std::nullopt;
    }
    return value;
}

} // namespace

std::string read_file(const std::string& path) {
    const auto close = [](std::FILE* open) { std::fclose(open); };
    const std::unique_ptr<std::FILE, decltype(close)> file(std::fopen(path.c_str(), "rb"));
    std::string bytes;
    std::array<char, 65'536> block{};
    while (file && std::feof(file.get()) == 0 && std::ferror(file.get()) == 0) {
        bytes.append(block.data(), std::fread(block.data(), 1, block.size(), file.get()));
    }
    if (!file || std::ferror(file.get()) != 0) {
        throw std::runtime_error(std::strerror(errno));
    }
    return bytes;
}

std::string decoded(std::string bytes) {
    UErrorCode status = U_ZERO_ERROR;
    std::int32_t mark = 0;
    const auto size = static_cast<std::int32_t>(std::min<std::size_t>(bytes.size(), INT32_MAX));
    const char* encoding = ucnv_detectUnicodeSignature(bytes.data(), size, &mark, &status);
    if (encoding == nullptr || std::strcmp(encoding, "UTF-8") == 0) {
        bytes.erase(0, mark);
        return bytes;
    }
    if (size == INT32_MAX) {
        throw std::runtime_error(std::string(encoding) + " is read up to 2 GiB: save it as UTF-8");
    }
    std::string text;
    icu::UnicodeString(bytes.data() + mark, size - mark, encoding).toUTF8String(text);
    return text;
}

std::string lower_case(std::string_view text) {
    std::string result(text);
    for (char& c : result) {
        c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
    }
    return result;
}

std::string_view trimmed(std::string_view text) {
    while (!text.empty() && is_blank(text.front())) {
        text.remove_prefix(1);
    }
    while (!text.empty() && is_blank(text.back())) {
        text.remove_suffix(1);
    }
    return text;
}

std::string_view take_word(std::string_view& text) {
    const auto first = std::find_if_not(text.begin(), text.end(), is_blank);
    const auto last = std::find_if(first, text.end(), is_blank);
    text = {last, text.end()};
    return {first, last};
}

std::optional<double> to_number(std::string_view word) {
    if (const std::optional<double> value = to_c_number(word)) {
        return value;
    }
    std::string plain(word.substr(word.starts_with('+') && !word.starts_with("+-") ? 1 : 0));
    std::replace(plain.begin(), plain.end(), ',', '.');
    for (const std::string_view minus : {"\u2212", "\u2013"}) {
        for (std::size_t at = 0; (at = plain.find(minus, at)) != std::string::npos;) {
            plain.replace(at, minus.size(), 1, '-');
        }
    }
    return to_c_number(plain);
}

std::string excerpt(std::string_view text) {
    constexpr std::size_t most = 40;
    std::string start(text.substr(0, most));
    std::replace(start.begin(), start.end(), '\0', ' ');
    return '"' + start + (text.size() > most ? "...\"" : "\"");
}

std::optional<std::string_view> Lines::next() {
    if (rest_.empty()) {
        return std::nullopt;
    }
    const std::string_view line(rest_.begin(), std::find_if(rest_.begin(), rest_.end(), [](char c) {
                                    return c == '\n' || c == '\r';
                                }));
    rest_.remove_prefix(line.size());
    unfinished_ = rest_.empty();
    if (!unfinished_) {
        rest_.remove_prefix(rest_.starts_with("\r\n") ? 2 : 1);
    }
    ++number_;
    return line;
}

std::runtime_error Lines::error(const std::string& cause) const {
    return std::runtime_error("line " + std::to_string(number_) + ": " + cause +
                              (unfinished_ ? ", and there the file ends early" : ""));
}

} // namespace demo
