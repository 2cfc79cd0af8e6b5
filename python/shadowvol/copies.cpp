// For the Python package alone: what a pickled scene needs, to be built again in another process.

#include "service/numbered_as.hpp"

#include <shadowvol/shadowvol.h>

extern "C" const char* sv_python_version() {
    return SHADOWVOL_VERSION;
}

/// As sv_service_create(), with `number` for the `service` of its ids.
extern "C" sv_status sv_python_service_create(const sv_service_config* config, uint32_t number,
                                              sv_service* service) {
    const shadowvol::detail::NumberedAs numbered(number);
    return sv_service_create(config, service);
}
