// Each warp runs as far as it can before the next one starts, and every other block runs backwards. That
// is the schedule least kind to a missing barrier, which so gives a wrong result even without a sanitizer.
#include "blocks.hpp"

#include <algorithm>
#include <span>

#include "fiber.hpp"

namespace shim {
namespace {

constexpr int kWarp = 32, kMaxThreads = 1024;
constexpr std::uint64_t kUndefined = ~std::uint64_t{0};  // NaN as a float or a double

enum class State { ready, waits_for_warp, waits_for_block, finished };

// Two tokens take turns, so that a thread that has run on to the next meeting cannot publish into this one.
struct Meeting {
  std::uint64_t tokens[2];
  int turn;
  void* token() { return &tokens[turn]; }
};

struct Thread {
  Fiber* fiber;
  State state;
  unsigned mask;
  int line;
  std::uint64_t offered;   // to the meeting at which it waits
  std::uint64_t snapshot;  // what it offered to the last meeting of its warp
  Meeting warp_meeting;    // of the lanes that it is the first of
};

Thread threads[kMaxThreads];
int current;
Fiber* scheduler;
const std::function<void()>* kernel;
void* shared_memory;
Meeting block_meeting;
bool block_vote;
std::uint64_t block_started, block_finished;

Thread* warp_of_current() { return threads + current / kWarp * kWarp; }

void pause(State state) {
  threads[current].state = state;
  threads[current].fiber->switch_to(*scheduler);
}

void run_kernels() {
  while (true) {
    observe(&block_started);
    (*kernel)();
    publish(&block_finished);
    pause(State::finished);
  }
}

dim3 position(unsigned long flat, dim3 size) {
  return dim3(flat % size.x, flat / size.x % size.y, flat / size.x / size.y);
}

// Frees each set of lanes that has gathered under one mask. Lanes that have finished are not waited for.
bool release_lanes(std::span<Thread> warp) {
  bool released = false;
  for (Thread& first : warp) {
    if (first.state != State::waits_for_warp) continue;
    unsigned present = 0, finished = warp.size() < kWarp ? ~0u << warp.size() : 0;
    for (unsigned l = 0; l < warp.size(); ++l) {
      present |= unsigned{warp[l].state == State::waits_for_warp && warp[l].mask == first.mask} << l;
      finished |= unsigned{warp[l].state == State::finished} << l;
    }
    if (present != (first.mask & ~finished)) continue;
    for (unsigned l = 0; l < kWarp; ++l) {
      Thread& thread = warp.data()[l];
      if (finished >> l & 1) thread.snapshot = kUndefined;
      if (present >> l & 1) thread.snapshot = thread.offered, thread.state = State::ready;
    }
    warp.data()[__builtin_ctz(first.mask)].warp_meeting.turn ^= 1;
    released = true;
  }
  return released;
}

void run_warp(std::span<Thread> warp, bool backwards) {
  do {
    for (std::size_t step = 0; step < warp.size(); ++step) {
      Thread& thread = warp[backwards ? warp.size() - 1 - step : step];
      if (thread.state != State::ready) continue;
      current = static_cast<int>(&thread - threads);
      threadIdx = position(current, blockDim);
      scheduler->switch_to(*thread.fiber);
    }
  } while (release_lanes(warp));
}

bool run_block(std::span<Thread> block, bool backwards) {
  for (Thread& thread : block) thread.state = State::ready;
  const std::size_t n_warps = (block.size() + kWarp - 1) / kWarp;
  while (true) {
    for (std::size_t step = 0; step < n_warps; ++step) {
      const auto rest = block.subspan((backwards ? n_warps - 1 - step : step) * kWarp);
      run_warp(rest.first(std::min<std::size_t>(kWarp, rest.size())), backwards);
    }
    const auto waiting = std::ranges::find_if(block, [](Thread& t) { return t.state != State::finished; });
    if (waiting == block.end()) return true;
    block_vote = false;
    block_meeting.turn ^= 1;
    for (Thread& thread : block) {
      if (thread.state == State::finished) continue;
      if (thread.state != State::waits_for_block || thread.line != waiting->line) return false;
      block_vote |= thread.offered != 0;
      thread.state = State::ready;
    }
  }
}

void exchange(unsigned mask, std::uint64_t value) {
  threads[current].mask = mask;
  threads[current].offered = value;
  pause(State::waits_for_warp);
}

}  // namespace

bool run_grid(dim3 blocks, dim3 size, void* shared, const std::function<void()>& thread_body) {
  Fiber host;
  scheduler = &host, kernel = &thread_body, shared_memory = shared, gridDim = blocks, blockDim = size;
  const std::span block(threads, size.x * size.y * size.z);
  for (Thread& thread : block) {
    if (thread.fiber == nullptr) thread.fiber = new Fiber(run_kernels);
  }
  for (unsigned long b = 1ul * blocks.x * blocks.y * blocks.z; b-- > 0;) {
    blockIdx = position(b, blocks);
    publish(&block_started);
    const bool finished = run_block(block, b % 2 == 1);
    observe(&block_finished);
    if (!finished) {
      for (Thread& thread : block) thread.fiber = nullptr;  // stuck inside the kernel for good
      return false;
    }
  }
  return true;
}

int lane() { return current % kWarp; }

void* dynamic_shared() { return shared_memory; }

bool meet_block(bool vote, int line) {
  void* token = block_meeting.token();
  threads[current].offered = vote;
  threads[current].line = line;
  publish(token);
  pause(State::waits_for_block);
  observe(token);
  return block_vote;
}

void meet_warp(unsigned mask) {
  void* token = warp_of_current()[__builtin_ctz(mask)].warp_meeting.token();
  publish(token);
  exchange(mask, 0);
  observe(token);
}

std::uint64_t shuffle(unsigned mask, std::uint64_t value, int source) {
  exchange(mask, value);
  return mask >> source & 1 ? warp_of_current()[source].snapshot : kUndefined;
}

unsigned ballot(unsigned mask, bool vote) {
  exchange(mask, vote);
  unsigned votes = 0;
  for (int l = 0; l < kWarp; ++l) votes |= unsigned{warp_of_current()[l].snapshot == 1} << l;
  return votes & mask;
}

}  // namespace shim
