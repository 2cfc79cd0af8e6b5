#pragma once

#include "c/structs.hpp"

#include <shadowvol/query_config.hpp>

namespace shadowvol::detail::c {

template <>
struct Mirror<sv_query_config> {
    using Cpp = QueryConfig;
    static constexpr const char* name = "sv_query_config";
    static void fields(auto& c, auto& cpp, auto pair) {
        pair(c.max_threads, cpp.max_threads);
        pair(c.instruction_set, cpp.instruction_set);
        pair(c.disc_tolerance, cpp.disc_tolerance);
        pair(c.surface_reach, cpp.surface_reach);
    }
};

} // namespace shadowvol::detail::c
