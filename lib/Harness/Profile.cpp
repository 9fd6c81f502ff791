//===- Profile.cpp - The simulator's counters for one run -----------------===//

#include "ingot/Harness/Profile.h"

#include "ingot-c/simulator.h"
#include "ingot/Harness/Errors.h"
#include "llvm/Support/DynamicLibrary.h"

using namespace ingot::harness;
namespace json = llvm::json;

llvm::Expected<Profile> Profile::take(const Runner &runner) {
  // The runtime has loaded the library, so this finds the same copy.
  const char *path = runner.getDevice().getInfo().library;
  auto library = llvm::sys::DynamicLibrary::getPermanentLibrary(path);
  auto *begin = reinterpret_cast<decltype(ingotSimBeginProfile) *>(
      library.getAddressOfSymbol("ingotSimBeginProfile"));
  auto *end = reinterpret_cast<decltype(ingotSimEndProfile) *>(
      library.getAddressOfSymbol("ingotSimEndProfile"));
  if (!begin || !end)
    return llvm::make_error<DeviceError>(llvm::Twine(path) +
                                         " has no counters");

  begin();
  llvm::Error failure = runner.launch();
  StringRef text = end();
  if (failure)
    return failure;
  Profile profile;
  if (llvm::Error error = json::parse(text).moveInto(profile.launches))
    return error;
  return profile;
}

double Profile::getEstimatedMicroseconds() const {
  double total = 0;
  for (const json::Value &launch : *launches.getAsArray())
    total += *launch.getAsObject()->getNumber("estimated_microseconds");
  return total;
}

/// Prints a row for each member, with nested objects indented below theirs.
static void printRows(const json::Object &object, int indent,
                      llvm::raw_ostream &os) {
  constexpr int nameWidth = 40;
  for (const auto *member : json::sortedElements(object)) {
    const json::Value &value = member->second;
    std::string name = member->first.str();
    llvm::replace(name, '_', ' ');
    os.indent(indent);
    if (const json::Object *nested = value.getAsObject()) {
      printRows(*nested, indent + 2, os << name << "\n");
      continue;
    }
    os << llvm::left_justify(name, nameWidth - indent);
    if (value.getAsNumber() && !value.getAsInteger())
      os << llvm::formatv("{0,16:f2}\n", *value.getAsNumber());
    else
      os << llvm::formatv("{0,16}\n", value);
  }
}

void Profile::print(llvm::raw_ostream &os) const {
  for (auto [index, launch] : llvm::enumerate(*launches.getAsArray())) {
    json::Object counters = *launch.getAsObject();
    os << "Launch " << index << ", " << *counters.getString("kernel")
       << " (simulated)\n";
    counters.erase("kernel");
    counters.erase("chip");
    // This long list is for the readers of the JSON.
    counters.erase("opcodes");
    printRows(counters, 2, os);
  }
}
