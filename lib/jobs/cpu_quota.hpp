#pragma once

#include <string>

namespace shadowvol::detail {

/// `cores`, or fewer if the process's control groups allow it less CPU time than that, as under
/// `docker run --cpus`. A fraction of a core counts as one. oneTBB does this only since 2022.3.
/// /proc and /sys are looked for under `root`.
int cores_within_quota(int cores, const std::string& root = "");

} // namespace shadowvol::detail
