#pragma once

// The whole core library. It needs no GL; for drawing, see <shadowvol/gl.hpp>.
#include <shadowvol/area_query.hpp>
#include <shadowvol/cancel.hpp>
#include <shadowvol/point_query.hpp>
#include <shadowvol/ray_query.hpp>
#include <shadowvol/sensor.hpp>
#include <shadowvol/service.hpp>
#include <shadowvol/sun_query.hpp>
#include <shadowvol/volume.hpp>
