#pragma once

#include <string>
#include <vector>

namespace regnet {

// The instruction sets that both this build and this processor have, from "baseline" to the widest.
std::vector<std::string> instruction_sets();

// The set in use: the widest, until use_instruction_set picks another for the whole process.
std::string instruction_set();
void use_instruction_set(const std::string& name);

}  // namespace regnet
