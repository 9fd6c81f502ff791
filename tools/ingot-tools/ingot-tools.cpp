//===- ingot-tools.cpp - All the tools in one executable ------------------===//
//
// The name that it is called by picks the tool. Since the tools share a process
// image, each must declare its command-line options within its main.
//
//===----------------------------------------------------------------------===//

#include "llvm/Plugins/PassPlugin.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/WithColor.h"

extern "C" {
int ingotCompileMain(int argc, char **argv);
int ingotDriverMain(int argc, char **argv);
int ingotRunMain(int argc, char **argv);

void ingotSkipBackend() {}
}

/// lld refers to Polly for link-time optimisation, which Ingot does not use.
llvm::PassPluginLibraryInfo getPollyPluginInfo() { return {}; }

int main(int argc, char **argv) {
  llvm::StringRef name = llvm::sys::path::filename(argv[0]);
  if (name == "ingot-compile")
    return ingotCompileMain(argc, argv);
  if (name == "ingot-driver")
    return ingotDriverMain(argc, argv);
  if (name == "ingot-run")
    return ingotRunMain(argc, argv);
  llvm::WithColor::error() << "call this program through a link named "
                              "ingot-compile, ingot-driver or ingot-run\n";
  return 2;
}
