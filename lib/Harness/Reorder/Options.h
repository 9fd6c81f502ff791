//===- Options.h - The options that describe a reorder --------------------===//

#ifndef INGOT_LIB_HARNESS_REORDER_OPTIONS_H
#define INGOT_LIB_HARNESS_REORDER_OPTIONS_H

#include "Problem.h"

namespace ingot::harness::reorder {

/// An option that takes a list, and gives a problem for each of its values.
struct Option {
  StringRef name, defaultValue, help;
  llvm::Error (*apply)(Problem &problem, StringRef value);
};

/// In the order in which their lists nest, outermost first.
ArrayRef<Option> getOptions();

/// Reads sizes such as 2x16x3x3.
llvm::Expected<Shape> parseShape(StringRef text);

/// Returns the options and values that the older `--attr=TEXT` stands for.
llvm::Expected<llvm::StringMap<std::string>> translateAttr(StringRef text);

} // namespace ingot::harness::reorder

#endif // INGOT_LIB_HARNESS_REORDER_OPTIONS_H
