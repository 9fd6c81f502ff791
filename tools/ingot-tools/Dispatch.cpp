//===- Dispatch.cpp - Picks a tool by the name it is called by ------------===//
//
// Since the tools share a process image, each must declare its command-line
// options within its main.
//
//===----------------------------------------------------------------------===//

#include "Dispatch.h"

#include "llvm/Plugins/PassPlugin.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/WithColor.h"

extern "C" {
#define TOOL(name, entry) int entry(int argc, char **argv);
#include "ingot/Tools.inc"
#undef TOOL

void skipBackend() {}
}

/// lld refers to Polly for link-time optimisation, which Ingot does not use.
llvm::PassPluginLibraryInfo getPollyPluginInfo() { return {}; }

int ingotToolMain(int argc, char **argv) {
  constexpr std::pair<llvm::StringRef, int (*)(int, char **)> tools[] = {
#define TOOL(name, entry) {name, entry},
#include "ingot/Tools.inc"
  };
  for (auto [name, entry] : tools)
    if (name == llvm::sys::path::filename(argv[0]))
      return entry(argc, argv);
  llvm::raw_ostream &error = llvm::WithColor::error();
  error << "call this program through a link with one of these names:";
  for (auto [name, entry] : tools)
    error << " " << name;
  error << "\n";
  return 2;
}
