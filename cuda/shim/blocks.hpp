// Runs the threads of a block as fibers that change over only where they must wait for each other.
#pragma once

#include <cstdint>
#include <functional>

struct dim3 {
  unsigned x, y, z;
  constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
};

inline dim3 threadIdx, blockIdx, blockDim, gridDim;

namespace shim {

// Runs every block in turn. False means that threads were left waiting at different barriers.
bool run_grid(dim3 blocks, dim3 threads, void* shared, const std::function<void()>& thread);

// For the running thread. As on a card, only the two meet_ functions order memory accesses.
int lane();
void* dynamic_shared();
bool meet_block(bool vote, int line);
void meet_warp(unsigned mask);
std::uint64_t shuffle(unsigned mask, std::uint64_t value, int source);
unsigned ballot(unsigned mask, bool vote);

}  // namespace shim
