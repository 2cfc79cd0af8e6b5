// A libFuzzer target: any bytes become a mesh and a light. Either is refused with an Error, or
// every instruction set gives the same closed volume.

#include "support/closure.hpp"

#include <fuzzer/FuzzedDataProvider.h>

#include <bit>
#include <cstdlib>

namespace {

namespace sv = shadowvol;

/// Small whole numbers make shared points and planes. Raw bits make everything else.
double number(FuzzedDataProvider& input) {
    const auto code = input.ConsumeIntegral<std::uint8_t>();
    switch (code / 32) {
    case 5: return std::ldexp(code % 8 - 4.0, input.ConsumeIntegral<std::int8_t>());
    case 6: return std::bit_cast<float>(input.ConsumeIntegral<std::uint32_t>());
    case 7: return std::bit_cast<double>(input.ConsumeIntegral<std::uint64_t>());
    default: return code % 5 - 2.0;
    }
}

void require(bool condition) {
    if (!condition) {
        std::abort();
    }
}

void check_volumes(const sv::EdgeSet& edge_set, const sv::Vector4d& light) {
    const sv::Volume volume(edge_set, light, sv::InstructionSet::baseline);
    require(test::is_closed(edge_set, volume));
    for (const sv::InstructionSet set : {sv::InstructionSet::avx2, sv::InstructionSet::avx512}) {
        if (sv::is_supported(set)) {
            const sv::Volume wide(edge_set, light, set);
            const auto same = [](auto a, auto b) {
                return std::equal(a.begin(), a.end(), b.begin(), b.end());
            };
            require(same(wide.silhouette(), volume.silhouette()) && same(wide.cap(), volume.cap()));
        }
    }
}

} // namespace

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    FuzzedDataProvider input(data, size);
    const sv::Vector4d light{number(input), number(input), number(input), number(input)};
    sv::MeshSource source{.weld = input.ConsumeBool(),
                          .weld_distance = input.ConsumeBool() ? number(input) : 0.0};
    std::vector<double> coordinates(std::size_t{3} * input.ConsumeIntegral<std::uint8_t>());
    std::generate(coordinates.begin(), coordinates.end(), [&] { return number(input); });
    source.positions = coordinates;
    // All in range but for one value, or little would get past validation.
    std::vector<std::uint16_t> indices;
    while (input.remaining_bytes() >= 3 || indices.size() % 3 != 0) {
        const auto index = input.ConsumeIntegral<std::uint8_t>();
        indices.push_back(index == 255 ? 999 : index % std::max(source.positions.size(), 1UL));
    }
    if (!indices.empty()) {
        source.indices = indices;
    }
    try {
        check_volumes(sv::EdgeSet::build(source), light);
    } catch (const sv::Error& error) {
        require(error.code() == sv::ErrorCode::invalid_argument ||
                error.code() == sv::ErrorCode::limit_exceeded);
    }
    return 0;
}
