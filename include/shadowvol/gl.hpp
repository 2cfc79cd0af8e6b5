#pragma once

// The core library and shadowvol-gl. No header includes a GL loader, so any may be used beside it.
#include <shadowvol/gl/shadow_mask.hpp>
#include <shadowvol/gl/submission_thread.hpp>
#include <shadowvol/shadowvol.hpp>
