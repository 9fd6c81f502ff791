//===- Progress.cpp - Shows a long compile's progress ---------------------===//

#include "ingot/Compiler/Progress.h"

#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Process.h"

#include <cstdio>

using namespace ingot;
using namespace std::chrono_literals;

constexpr const char *wipeLine = "\033[K";

ProgressDisplay::ProgressDisplay() {
  // A terminal without colours cannot wipe a line either.
  if (llvm::sys::Process::StandardErrHasColors())
    painter = std::thread([this] { redrawUntilFinished(); });
}

ProgressDisplay::~ProgressDisplay() {
  if (!painter.joinable())
    return;
  {
    std::scoped_lock lock(mutex);
    isFinished = true;
  }
  finishing.notify_one();
  painter.join();
}

void ProgressDisplay::redrawUntilFinished() {
  std::unique_lock lock(mutex);
  int seconds = 0;
  // The cursor stays at the start, so that a diagnostic overwrites the line.
  while (!finishing.wait_for(lock, 1s, [&] { return isFinished; }))
    std::fprintf(stderr, "%s[%d s] %s\r", wipeLine, ++seconds, line.c_str());
  if (seconds > 0)
    std::fputs(wipeLine, stderr);
}

void ProgressDisplay::show(llvm::StringRef step, size_t done, size_t total) {
  std::scoped_lock lock(mutex);
  line = total ? llvm::formatv("{0}: {1} of {2}", step, done, total).str()
               : step.str();
}

ProgressListener ProgressDisplay::getListener() {
  return std::bind_front(&ProgressDisplay::show, this);
}
