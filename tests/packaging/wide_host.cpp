// A host whose Matrix4d is aligned to 32 bytes or more, and which instantiates what the library
// does. Unoptimised, it would abort if a static link gave the library the host's instances.

#include <shadowvol/shadowvol.hpp>

#include <alloca.h>

namespace sv = shadowvol;

namespace {

std::size_t count_volumes(std::size_t stack_offset) {
    static_cast<volatile char*>(alloca(stack_offset))[0] = 0;
    const sv::Matrix4d lens = sv::perspective({});
    const Eigen::Matrix4d own = lens.inverse() * Eigen::Matrix4d::Identity();
    const Eigen::Vector4d corner = own * Eigen::Vector4d::Ones();

    sv::Service service({.jobs = {.max_threads = 1}});
    const std::vector<float> triangle{0, 0, 0, 1, 0, 0, 0, 0, 1};
    service.add_occluder({.mesh = service.add_mesh(sv::EdgeSet::build({.positions = triangle}))});
    service.add_light(sv::Light::point({0, 5, corner.x()}));
    service.add_view({.pose = sv::look_at({0, 3, 3}, {0, 0, 0}), .projection = lens});
    service.submit();
    return service.frames().acquire().volumes().size();
}

} // namespace

int main() {
    for (const std::size_t offset : {16, 32, 48, 64}) {
        if (count_volumes(offset) != 1) {
            return 1;
        }
    }
}
