#include "regnet/team.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

namespace regnet {
namespace {

using Clock = std::chrono::steady_clock;
constexpr auto kPollInterval = std::chrono::milliseconds(100);
constexpr auto kSpinTime = std::chrono::microseconds(200);

// Unwinds the other tasks once one has failed. It never leaves for_each.
struct Abandoned {};

// Waking a sleeping thread costs more than a short loop does, so look out for a moment first.
template <class Predicate>
void spin_until(Predicate ready) {
  const auto deadline = Clock::now() + kSpinTime;
  while (!ready() && Clock::now() < deadline) std::this_thread::yield();
}

}  // namespace

Team::Team(int n_threads, std::function<void()> poll) : n_threads_(n_threads), poll_(std::move(poll)) {
  if (n_threads < 1) throw std::invalid_argument("n_threads must be at least 1");
}

Team::~Team() {
  {
    const std::lock_guard lock(mutex_);
    closing_ = true;
    ++loop_;
  }
  loop_opened_.notify_all();
  for (auto& helper : helpers_) helper.join();
}

void Team::checkpoint() {
  if (failed_) throw Abandoned{};
  if (!poll_ || std::this_thread::get_id() != owner_) return;
  if (Clock::now() - last_poll_ < kPollInterval) return;
  poll_();
  last_poll_ = Clock::now();
}

void Team::for_each(Index n_tasks, const Body& body) {
  const Index n_workers = std::min<Index>(n_threads_, n_tasks);
  if (n_workers <= 1) {
    for (Index task = 0; task < n_tasks; ++task) {
      checkpoint();
      body(task, 0);
    }
    return;
  }
  while (std::ssize(helpers_) < n_workers - 1) {
    helpers_.emplace_back(&Team::serve, this, static_cast<int>(helpers_.size()) + 1, loop_.load());
  }
  {
    const std::lock_guard lock(mutex_);
    body_ = &body;
    n_tasks_ = n_tasks;
    next_task_ = 0;
    ++loop_;
  }
  loop_opened_.notify_all();
  take_tasks(0);
  wait_for_helpers();
  if (failed_.exchange(false)) std::rethrow_exception(std::exchange(failure_, nullptr));
}

void Team::serve(int worker, std::uint64_t seen_loop) {
  const auto opened = [&] { return loop_ != seen_loop; };
  while (true) {
    spin_until(opened);
    std::unique_lock lock(mutex_);
    loop_opened_.wait(lock, opened);
    if (closing_) return;
    seen_loop = loop_;
    if (body_ == nullptr || worker >= n_tasks_) continue;
    ++n_busy_;
    lock.unlock();
    take_tasks(worker);
    lock.lock();
    if (--n_busy_ == 0) helpers_left_.notify_one();
  }
}

void Team::take_tasks(int worker) {
  try {
    for (Index task = next_task_++; task < n_tasks_; task = next_task_++) {
      checkpoint();
      (*body_)(task, worker);
    }
  } catch (...) {
    record_failure();
  }
}

// Waits only for helpers that joined this loop: on a busy machine the others may not have woken yet.
void Team::wait_for_helpers() {
  const auto idle = [&] { return n_busy_ == 0; };
  spin_until(idle);
  std::unique_lock lock(mutex_);
  while (!helpers_left_.wait_for(lock, kPollInterval, idle)) {
    lock.unlock();
    try {
      checkpoint();
    } catch (...) {
      record_failure();
    }
    lock.lock();
  }
  body_ = nullptr;
}

void Team::record_failure() {
  const std::lock_guard lock(mutex_);
  if (!failure_) failure_ = std::current_exception();
  failed_ = true;
}

}  // namespace regnet
