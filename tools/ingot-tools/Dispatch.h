//===- Dispatch.h - The tools' way into libingot-compiler.so --------------===//

#ifndef INGOT_TOOLS_INGOT_TOOLS_DISPATCH_H
#define INGOT_TOOLS_INGOT_TOOLS_DISPATCH_H

/// Runs the tool that `argv[0]` names, as the whole of a process.
extern "C" __attribute__((visibility("default"))) int
ingotToolMain(int argc, char **argv);

#endif // INGOT_TOOLS_INGOT_TOOLS_DISPATCH_H
