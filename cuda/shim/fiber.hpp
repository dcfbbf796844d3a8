#pragma once

#include <ucontext.h>

#include <cstddef>

namespace shim {

// A stack of its own, which the sanitizers take for a thread. Switching does not order memory accesses.
class Fiber {
 public:
  Fiber();                          // stands for the calling thread
  explicit Fiber(void (*entry)());  // `entry` runs at the first switch, and never returns
  Fiber(const Fiber&) = delete;

  void switch_to(Fiber& next);

 private:
  static void start();

  void (*entry_)() = nullptr;
  ucontext_t first_context_;
  void* resume_point_[5] = {};
  bool started_ = false;
  const void* stack_ = nullptr;
  std::size_t stack_bytes_ = 0;
  [[maybe_unused]] void* tsan_fiber_ = nullptr;
};

// Tell ThreadSanitizer that all before publish(token) happens before all after a later observe(token).
void publish(void* token);
void observe(void* token);

}  // namespace shim
