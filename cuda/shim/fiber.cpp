#include "fiber.hpp"

#include <cstdlib>

#ifdef REGNET_SHIM_TSAN
#include <sanitizer/tsan_interface.h>
#else
#define __tsan_get_current_fiber() nullptr
#define __tsan_create_fiber(flags) nullptr
#define __tsan_switch_to_fiber(fiber, flags)
#define __tsan_release(token) (void)token
#define __tsan_acquire(token) (void)token
#endif

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/common_interface_defs.h>
#else
#define __sanitizer_start_switch_fiber(...)
#define __sanitizer_finish_switch_fiber(...)
#endif

namespace shim {
namespace {

constexpr std::size_t kStackBytes = 128 << 10;

Fiber *leaving, *entering;

// swapcontext makes a system call, which would be most of the shim's time.
[[gnu::noinline, gnu::no_sanitize_address]] void jump(void** resume_point) {
  __builtin_longjmp(resume_point, 1);
}

}  // namespace

Fiber::Fiber() : started_(true), tsan_fiber_(__tsan_get_current_fiber()) {}

Fiber::Fiber(void (*entry)())
    : entry_(entry),
      stack_(std::malloc(kStackBytes)),
      stack_bytes_(kStackBytes),
      tsan_fiber_(__tsan_create_fiber(0)) {
  getcontext(&first_context_);
  first_context_.uc_stack.ss_sp = const_cast<void*>(stack_);
  first_context_.uc_stack.ss_size = stack_bytes_;
  makecontext(&first_context_, start, 0);
}

void Fiber::start() {
  __sanitizer_finish_switch_fiber(nullptr, &leaving->stack_, &leaving->stack_bytes_);
  entering->started_ = true;
  entering->entry_();
}

[[gnu::noinline, gnu::no_sanitize_address]] void Fiber::switch_to(Fiber& next) {
  [[maybe_unused]] void* fake_stack = nullptr;
  leaving = this;
  entering = &next;
  if (__builtin_setjmp(resume_point_) == 0) {
    __sanitizer_start_switch_fiber(&fake_stack, next.stack_, next.stack_bytes_);
    __tsan_switch_to_fiber(next.tsan_fiber_, __tsan_switch_to_fiber_no_sync);
    if (!next.started_) setcontext(&next.first_context_);
    jump(next.resume_point_);
  }
  __sanitizer_finish_switch_fiber(fake_stack, &leaving->stack_, &leaving->stack_bytes_);
}

void publish(void* token) { __tsan_release(token); }
void observe(void* token) { __tsan_acquire(token); }

}  // namespace shim
