#pragma once

// Embree's calls, in one form for its versions 3 and 4.

#include "measures.hpp"

#if defined(WITH_EMBREE4)
#include <embree4/rtcore.h>
#else
#include <embree3/rtcore.h>
#endif

#include <cmath>
#include <type_traits>

namespace bench::embree {

template <int size>
using Rays = std::conditional_t<size == 8, RTCRay8, RTCRay16>;
template <int size>
using RayHits = std::conditional_t<size == 8, RTCRayHit8, RTCRayHit16>;

#if defined(WITH_EMBREE4)
template <class Arguments>
Arguments arguments(void (*start)(Arguments*), bool coherent) {
    Arguments result{};
    start(&result);
    result.flags = coherent ? RTC_RAY_QUERY_FLAG_COHERENT : RTC_RAY_QUERY_FLAG_INCOHERENT;
    result.feature_mask =
        static_cast<RTCFeatureFlags>(RTC_FEATURE_FLAG_TRIANGLE | RTC_FEATURE_FLAG_INSTANCE);
    return result;
}

/// `valid` is for packets: -1 for each ray to cast, and 0 for the rest.
template <class Query>
void intersect(RTCScene scene, Query& query, const int* valid = nullptr, bool coherent = false) {
    RTCIntersectArguments given = arguments(rtcInitIntersectArguments, coherent);
    if constexpr (std::is_same_v<Query, RTCRayHit>) {
        rtcIntersect1(scene, &query, &given);
    } else if constexpr (std::is_same_v<Query, RTCRayHit8>) {
        rtcIntersect8(valid, scene, &query, &given);
    } else {
        rtcIntersect16(valid, scene, &query, &given);
    }
}

template <class Query>
void occluded(RTCScene scene, Query& query, const int* valid = nullptr, bool coherent = false) {
    RTCOccludedArguments given = arguments(rtcInitOccludedArguments, coherent);
    if constexpr (std::is_same_v<Query, RTCRay>) {
        rtcOccluded1(scene, &query, &given);
    } else if constexpr (std::is_same_v<Query, RTCRay8>) {
        rtcOccluded8(valid, scene, &query, &given);
    } else {
        rtcOccluded16(valid, scene, &query, &given);
    }
}
#else
/// `valid` is for packets: -1 for each ray to cast, and 0 for the rest.
template <class Query>
void intersect(RTCScene scene, Query& query, const int* valid = nullptr, bool coherent = false) {
    RTCIntersectContext context;
    rtcInitIntersectContext(&context);
    context.flags =
        coherent ? RTC_INTERSECT_CONTEXT_FLAG_COHERENT : RTC_INTERSECT_CONTEXT_FLAG_INCOHERENT;
    if constexpr (std::is_same_v<Query, RTCRayHit>) {
        rtcIntersect1(scene, &context, &query);
    } else if constexpr (std::is_same_v<Query, RTCRayHit8>) {
        rtcIntersect8(valid, scene, &context, &query);
    } else {
        rtcIntersect16(valid, scene, &context, &query);
    }
}

/// Embree 3.13 can spin for ever on coherent packets of shadow rays, so none is marked as one.
template <class Query>
void occluded(RTCScene scene, Query& query, const int* valid = nullptr, bool /*coherent*/ = false) {
    RTCIntersectContext context;
    rtcInitIntersectContext(&context);
    if constexpr (std::is_same_v<Query, RTCRay>) {
        rtcOccluded1(scene, &context, &query);
    } else if constexpr (std::is_same_v<Query, RTCRay8>) {
        rtcOccluded8(valid, scene, &context, &query);
    } else {
        rtcOccluded16(valid, scene, &context, &query);
    }
}
#endif

/// How rays are handed over.
struct Setting {
    int packet = 16; ///< 1, 8 or 16.
    bool coherent = false;
};

/// Times cast() under each setting, and leaves `setting` at the quickest. `singly` also tries rays
/// that are in no packet.
template <class Cast>
void choose(Setting& setting, const Cast& cast, bool singly = false) {
    Setting best;
    double least = INFINITY;
    for (const Setting choice : {Setting{1}, {8, false}, {8, true}, {16, false}, {16, true}}) {
        setting = choice;
        if (choice.packet == 1 && !singly) {
            continue;
        }
        if (const double time = std::min(seconds_of(cast), seconds_of(cast)); time < least) {
            least = time;
            best = choice;
        }
    }
    setting = best;
}

} // namespace bench::embree
