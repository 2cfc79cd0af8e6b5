#pragma once

// The whole core library. It needs no GL; for drawing, see <shadowvol/gl.hpp>.
#include <shadowvol/service.hpp>
#include <shadowvol/volume.hpp>
