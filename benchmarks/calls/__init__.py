"""The time of every public function, method and command, at three sizes. See docs/timings.md."""
