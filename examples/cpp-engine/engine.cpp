//===- engine.cpp - Compiles a model, and replays it as a graph -----------===//
//
// engine MODEL.{onnx,mlir} DEVICE BATCH ARGUMENT.bin... RESULT.bin...
//
// Each file holds one tensor's raw elements. BATCH is every run-time size. The
// stream and the graph are the driver's own hipStream_t and hipGraphExec_t, so
// an engine may as well make them with HIP.
//
//===----------------------------------------------------------------------===//

#include <ingot/Compiler/Handles.h>

#include <fstream>
#include <iostream>
#include <stdexcept>
#include <string>
#include <vector>

using ingot::out;

namespace {

void check(IngotStatus status) {
  if (status.code != IngotOk)
    throw std::runtime_error(status.message);
}

class Engine {
public:
  Engine(const char *model, const char *deviceId, int64_t batch);

  const IngotFunctionInfo &getInfo() const {
    return ingotPackageGetInfo(package.get())->functions[function];
  }

  void readArgument(size_t index, const std::string &path);
  void writeResult(size_t index, const std::string &path);

  /// Packs the weights, and records one run.
  void capture();

  void replay() {
    check(ingotGraphLaunch(device.get(), graph.get(), stream.get()));
  }

private:
  static constexpr size_t function = 0;

  static ingot::DeviceHandle open(const char *id);
  IngotBuffer allocate(size_t bytes);
  IngotBuffer allocate(const IngotTensorInfo &tensor, size_t index,
                       decltype(ingotPackageGetResultShape) getShape);

  // Members go in reverse order: the graph first, and the device last.
  ingot::DeviceHandle device;
  ingot::PackageHandle package;
  ingot::StreamHandle stream{nullptr, {device.get()}};
  std::vector<ingot::MemoryHandle> memory;
  ingot::ProgramHandle program;
  ingot::GraphHandle graph{nullptr, {device.get()}};
  std::vector<int64_t> sizes;
  std::vector<IngotBuffer> arguments, results;
};

ingot::DeviceHandle Engine::open(const char *id) {
  ingot::DeviceHandle device;
  check(ingotDeviceOpen(id, out(device)));
  return device;
}

Engine::Engine(const char *model, const char *deviceId, int64_t batch)
    : device(open(deviceId)) {
  IngotCompileOptions options{};
  options.targets = ingotDeviceGetInfo(device.get())->chip;
  ingot::CompilationHandle compilation;
  check(ingotCompileFile(model, &options, out(compilation)));
  const auto *compiled = ingotCompilationGetInfo(compilation.get());
  check(ingotPackageLoadMemory(compiled->package, compiled->packageBytes,
                               out(package)));
  check(ingotProgramLoad(package.get(), device.get(), out(program)));
  check(ingotStreamCreate(device.get(), out(stream)));

  const IngotFunctionInfo &info = getInfo();
  sizes.assign(info.numSizes, batch);
  for (size_t i = 0; i < info.numArguments; ++i)
    arguments.push_back(
        allocate(info.arguments[i], i, ingotPackageGetArgumentShape));
  for (size_t i = 0; i < info.numResults; ++i)
    results.push_back(allocate(info.results[i], i, ingotPackageGetResultShape));
}

IngotBuffer Engine::allocate(size_t bytes) {
  memory.push_back({nullptr, {device.get()}});
  check(ingotMemoryAllocate(device.get(), bytes, out(memory.back())));
  return {memory.back().get(), bytes};
}

IngotBuffer Engine::allocate(const IngotTensorInfo &tensor, size_t index,
                             decltype(ingotPackageGetResultShape) getShape) {
  std::vector<int64_t> shape(tensor.rank);
  check(getShape(package.get(), function, index, sizes.data(), shape.data()));
  size_t bytes = tensor.elementBytes;
  for (int64_t extent : shape)
    bytes *= extent;
  return allocate(bytes);
}

void Engine::readArgument(size_t index, const std::string &path) {
  std::vector<char> host(arguments[index].bytes);
  std::ifstream file(path, std::ios::binary);
  if (!file.read(host.data(), host.size()) || file.peek() != EOF)
    throw std::runtime_error(path + " must hold " +
                             std::to_string(host.size()) + " bytes");
  check(ingotMemoryUpload(device.get(), arguments[index].data, host.data(),
                          host.size(), stream.get()));
}

void Engine::writeResult(size_t index, const std::string &path) {
  std::vector<char> host(results[index].bytes);
  check(ingotMemoryDownload(device.get(), host.data(), results[index].data,
                            host.size(), stream.get()));
  std::ofstream file(path, std::ios::binary);
  if (!file.write(host.data(), host.size()).flush())
    throw std::runtime_error("cannot write " + path);
}

void Engine::capture() {
  IngotMemoryNeeds needs;
  check(ingotProgramGetMemoryNeeds(program.get(), function, sizes.data(),
                                   &needs));
  IngotCall call{sizes.size(),
                 sizes.data(),
                 arguments.size(),
                 arguments.data(),
                 results.size(),
                 results.data(),
                 allocate(needs.preparedBytes),
                 allocate(needs.workspaceBytes),
                 stream.get()};
  check(ingotProgramPrepare(program.get(), function, &call));
  check(ingotGraphBeginCapture(device.get(), stream.get()));
  check(ingotProgramRun(program.get(), function, &call));
  check(ingotGraphEndCapture(device.get(), stream.get(), out(graph)));
}

} // namespace

int main(int argc, char **argv) try {
  if (argc < 4)
    throw std::runtime_error("usage: engine MODEL DEVICE BATCH FILE...");
  Engine engine(argv[1], argv[2], std::stoll(argv[3]));
  const IngotFunctionInfo &info = engine.getInfo();
  std::vector<std::string> files(argv + 4, argv + argc);
  if (files.size() != info.numArguments + info.numResults)
    throw std::runtime_error("expected a file for each argument and result");

  for (size_t i = 0; i < info.numArguments; ++i)
    if (info.arguments[i].immutable)
      engine.readArgument(i, files[i]);
  engine.capture();

  // A server would repeat the rest for each request.
  for (size_t i = 0; i < info.numArguments; ++i)
    if (!info.arguments[i].immutable)
      engine.readArgument(i, files[i]);
  engine.replay();
  for (size_t i = 0; i < info.numResults; ++i)
    engine.writeResult(i, files[info.numArguments + i]);
  return 0;
} catch (const std::exception &error) {
  std::cerr << "error: " << error.what() << "\n";
  return 2;
}
