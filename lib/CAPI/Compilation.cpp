//===- Compilation.cpp - Compiling on behalf of the C API -----------------===//

#include "Compilation.h"
#include "ingot/Compiler/OutputFile.h"

#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace ingot;
using namespace ingot::capi;

struct IngotCompilation {
  std::string package;
  std::string warnings;
  /// Points into the members above.
  IngotCompilationInfo info{package.data(), package.size(), warnings.c_str()};
};

std::string QuietSession::takeDiagnostics() {
  return StringRef(std::exchange(diagnostics, {})).rtrim().str();
}

Status QuietSession::compile(ModuleOp module,
                             const IngotCompileOptions &options,
                             IngotCompilation *&compilation) {
  INGOT_REQUIRE(options.targets);
  std::vector<std::string> targets;
  for (StringRef target : llvm::split(options.targets, ','))
    targets.emplace_back(target.trim());
  std::optional<std::string> package =
      ingot::compile(module, targets, {.useCache = !options.noCache});
  if (!package)
    return takeFailure();
  compilation = new IngotCompilation{std::move(*package), takeDiagnostics()};
  return {};
}

/// The file names of the tools give "-" a meaning that a library should not.
static StringRef getLiteralPath(StringRef path) {
  return path == "-" ? "./-" : path;
}

IngotStatus ingotCompileFile(const char *path,
                             const IngotCompileOptions *options,
                             IngotCompilation **compilation) {
  return enterApi([&] {
    INGOT_REQUIRE(path, options, compilation);
    QuietSession session;
    OwningOpRef<ModuleOp> module = session->parseFile(getLiteralPath(path));
    return module ? session.compile(*module, *options, *compilation)
                  : session.takeFailure();
  });
}

IngotStatus ingotCompileMemory(const void *data, size_t bytes, const char *name,
                               const IngotCompileOptions *options,
                               IngotCompilation **compilation) {
  return enterApi([&] {
    INGOT_REQUIRE(data, name, options, compilation);
    QuietSession session;
    OwningOpRef<ModuleOp> module =
        session->parseString({static_cast<const char *>(data), bytes}, name);
    return module ? session.compile(*module, *options, *compilation)
                  : session.takeFailure();
  });
}

void ingotCompilationRelease(IngotCompilation *compilation) {
  delete compilation;
}

const IngotCompilationInfo *
ingotCompilationGetInfo(const IngotCompilation *compilation) {
  return compilation ? &compilation->info : nullptr;
}

IngotStatus ingotCompilationSave(const IngotCompilation *compilation,
                                 const char *path) {
  return enterApi([&] {
    INGOT_REQUIRE(compilation, path);
    if (llvm::Error error =
            writeOutputFile(getLiteralPath(path), compilation->package))
      return Status(IngotInvalidArgument, "cannot write '", path,
                    "': ", toString(std::move(error)));
    return Status();
  });
}
