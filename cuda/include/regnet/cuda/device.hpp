#pragma once

#include <string>

namespace regnet::cuda {

// "available", or why the kernels cannot run.
std::string status();

std::string device_name();

}  // namespace regnet::cuda
