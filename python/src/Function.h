//===- Function.h - Calls a package's function on device tensors ----------===//

#ifndef INGOT_PYTHON_SRC_FUNCTION_H
#define INGOT_PYTHON_SRC_FUNCTION_H

#include "Tensors.h"

#include <list>
#include <map>
#include <optional>
#include <thread>

namespace ingot::python {

struct Package {
  explicit Package(PackageHandle handle);
  Package(const Package &) = delete;

  PackageHandle handle;
  /// As the runtime has them, but a tensor without a name gets one.
  std::vector<IngotFunctionInfo> functions;

private:
  const IngotTensorInfo *nameAll(const char *prefix,
                                 std::span<const IngotTensorInfo> tensors);

  std::list<std::string> names;
  std::list<std::vector<IngotTensorInfo>> namedTensors;
};

using SharedPackage = std::shared_ptr<Package>;

/// One function, loaded on a device. The interpreter's lock guards it, and is
/// let go while the runtime enqueues.
class Function {
public:
  /// With `weights`, one for each immutable argument, calls take only the other
  /// arguments. Without, they take them all and pack them every time.
  Function(SharedPackage package, size_t index, SharedDevice device,
           std::optional<nb::tuple> weights);

  /// Packs the weights' present contents, and waits for that.
  void pack(nb::handle stream);

  /// Enqueues a call and returns its result, or a tuple of them. Returns None,
  /// having done nothing, if the first argument is in host memory.
  nb::object run(const nb::tuple &arguments, nb::handle out, nb::handle stream);

  /// Gives the bytes of workspace at the run-time sizes.
  size_t getWorkspaceBytes(const std::vector<int64_t> &sizes) const;

private:
  struct Call;

  void borrowArguments(Call &call, const nb::tuple &arguments) const;
  nb::object provideResults(Call &call, nb::handle out) const;
  void provideScratch(Call &call, size_t preparedBytes, size_t workspaceBytes);
  IngotBuffer getStreamScratch(IngotStream stream, size_t bytes);
  IngotMemoryNeeds getNeeds(const std::vector<int64_t> &sizes) const;

  SharedPackage package;
  size_t index;
  const IngotFunctionInfo &info;
  SharedDevice device;
  std::optional<nb::tuple> weights;
  /// At the places of the immutable arguments.
  std::vector<Borrowed> borrowedWeights;
  std::optional<Array> prepared;
  /// Each thread's scratch on each stream, largest last. A captured graph may
  /// still use the smaller ones.
  std::map<std::pair<std::thread::id, IngotStream>, std::vector<Array>> scratch;
  /// Goes first, which waits for the work that uses all of the above.
  ProgramHandle program;
};

} // namespace ingot::python

#endif // INGOT_PYTHON_SRC_FUNCTION_H
