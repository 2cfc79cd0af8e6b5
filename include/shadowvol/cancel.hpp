#pragma once

#include <shadowvol/export.hpp>

#include <functional>

namespace shadowvol {

/// Lets the long calls that this thread makes be stopped, for as long as it lives.
///
/// Sensors, queries and EdgeSet::build() ask `wanted` as they work, on this thread only. When it
/// returns true, the call throws Error with ErrorCode::cancelled. Its object stays usable, but
/// holds no result until its next call, and arrays that it was filling are partly filled. To cancel
/// from another thread, have `wanted` read a std::stop_token or an atomic flag. It is asked often,
/// so it must be quick.
class SHADOWVOL_API CancelWhen {
public:
    /// Takes the place of any CancelWhen that this thread has.
    explicit CancelWhen(std::function<bool()> wanted);
    CancelWhen(const CancelWhen&) = delete;
    CancelWhen& operator=(const CancelWhen&) = delete;
    /// Restores the one before it. Destroy it on the thread that made it.
    ~CancelWhen();

private:
    std::function<bool()> wanted_;
    const std::function<bool()>* outer_;
};

} // namespace shadowvol
