#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace regnet {

using Index = std::int64_t;

// The threads of one call. They start when a loop first needs them and end with the team, so a later fork
// is safe, while the loops of an iterative kernel pay about a microsecond each.
class Team {
 public:
  using Body = std::function<void(Index task, int worker)>;

  // `poll` runs on the constructing thread about ten times a second. It throws to stop the work.
  explicit Team(int n_threads = 1, std::function<void()> poll = {});
  ~Team();
  Team(const Team&) = delete;
  Team& operator=(const Team&) = delete;

  int size() const { return n_threads_; }

  // Runs `body` for each task in [0, n_tasks), and rethrows the first exception. `worker` is below both
  // size() and n_tasks, and picks scratch space: results must not depend on it. Loops do not nest.
  void for_each(Index n_tasks, const Body& body);

  // Throws if the work should stop. Long tasks call it now and then, from any thread.
  void checkpoint();

 private:
  void serve(int worker, std::uint64_t seen_loop);
  void take_tasks(int worker);
  void wait_for_helpers();
  void record_failure();

  const int n_threads_;
  const std::function<void()> poll_;
  const std::thread::id owner_ = std::this_thread::get_id();
  std::chrono::steady_clock::time_point last_poll_ = std::chrono::steady_clock::now();
  std::vector<std::thread> helpers_;

  std::mutex mutex_;
  std::condition_variable loop_opened_, helpers_left_;
  const Body* body_ = nullptr;  // null while no loop admits helpers
  Index n_tasks_ = 0;
  bool closing_ = false;
  std::exception_ptr failure_;
  std::atomic<std::uint64_t> loop_{0};
  std::atomic<Index> next_task_{0};
  std::atomic<int> n_busy_{0};
  std::atomic<bool> failed_{false};
};

}  // namespace regnet
