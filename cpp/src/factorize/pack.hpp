#pragma once

#include <cstdint>

#include "dispatch.hpp"

namespace regnet {

struct PackScan {
  double energy, largest, asymmetry;
  bool valid;  // nothing negative, and zeros in the columns of silent TFs
};

// find_members lists the rows that are not all zero, and returns their number.
// fill_panels writes PackedGroup::panels, which must be zero beforehand.
REGNET_FOR_EACH_ISA(template <class T> Index find_members(const T* matrix, Index n, std::int32_t* members);
                    template <class T>
                    PackScan fill_panels(const T* matrix, Index n, const std::int32_t* members,
                                         Index n_members, float* panels);)

}  // namespace regnet
