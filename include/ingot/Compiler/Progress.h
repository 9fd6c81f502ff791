//===- Progress.h - Shows a long compile's progress -----------------------===//

#ifndef INGOT_COMPILER_PROGRESS_H
#define INGOT_COMPILER_PROGRESS_H

#include "ingot/Compiler/Compiler.h"

#include <condition_variable>
#include <mutex>
#include <thread>

namespace ingot {

/// One line on standard error, if that is a terminal. It appears once the work
/// has taken a second, and is wiped at the end.
class ProgressDisplay {
public:
  ProgressDisplay();
  ~ProgressDisplay();

  void show(llvm::StringRef step, size_t done = 0, size_t total = 0);
  ProgressListener getListener();

private:
  void redrawUntilFinished();

  std::mutex mutex;
  std::condition_variable finishing;
  bool isFinished = false;
  std::string line;
  std::thread painter;
};

} // namespace ingot

#endif // INGOT_COMPILER_PROGRESS_H
