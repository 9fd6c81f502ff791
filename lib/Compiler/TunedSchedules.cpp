//===- TunedSchedules.cpp - The winners of tuning, and their file ---------===//

#include "ingot/Compiler/TunedSchedules.h"
#include "ingot/Compiler/Report.h"
#include "ingot/Dialect/Ingot/IR/IngotOps.h"
#include "ingot/Dialect/Tile/IR/TileOps.h"
#include "ingot/Support/Text.h"

#include "mlir/AsmParser/AsmParser.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MemoryBuffer.h"

using namespace mlir;
using namespace ingot;
namespace json = llvm::json;

constexpr int64_t fileVersion = 1;

/// MLIR's parser recurses on brackets, and would overflow the stack.
constexpr size_t maxScheduleLength = 256;

namespace {
/// One element of the file's list.
struct Entry {
  std::string chip, problem;
  TunedSchedules::Winner winner;
};

bool fromJSON(const json::Value &value, Entry &entry, json::Path path) {
  json::ObjectMapper object(value, path);
  TunedSchedules::Winner &winner = entry.winner;
  return object && object.map("chip", entry.chip) &&
         object.map("problem", entry.problem) &&
         object.map("schedule", winner.schedule) &&
         object.mapOptional("device", winner.device) &&
         object.mapOptional("time_us", winner.microseconds) &&
         object.mapOptional("default_time_us", winner.defaultMicroseconds) &&
         object.mapOptional("estimated", winner.isEstimate);
}
} // namespace

static llvm::Error checkSchedule(StringRef text, MLIRContext *context) {
  std::string reason = "expected #ingot.schedule<...>";
  ScopedDiagnosticHandler keep(
      context, [&](Diagnostic &error) { reason = error.str(); });
  if (text.size() <= maxScheduleLength &&
      isa_and_present<ScheduleAttr>(parseAttribute(text, context)))
    return llvm::Error::success();
  return llvm::createStringError(
      "bad schedule '" + text.take_front(maxScheduleLength) + "': " + reason);
}

static llvm::Expected<std::vector<Entry>> parseEntries(StringRef text) {
  llvm::Expected<json::Value> value = parseJSON(text);
  if (!value)
    return value.takeError();
  json::Path::Root root("file");
  json::ObjectMapper object(*value, root);
  int64_t version = 0;
  if (!object || !object.map("ingot_schedules", version))
    return llvm::createStringError(
        "not a file of schedules; ingot-run --tune makes them");
  if (version != fileVersion)
    return llvm::createStringError(
        llvm::formatv("it has version {0}, and this compiler reads version "
                      "{1}; tune again",
                      version, fileVersion));
  std::vector<Entry> entries;
  if (!object.map("schedules", entries))
    return root.getError();

  MLIRContext context(MLIRContext::Threading::DISABLED);
  context.loadDialect<IngotDialect>();
  for (const Entry &entry : entries)
    if (llvm::Error error = checkSchedule(entry.winner.schedule, &context))
      return error;
  return entries;
}

llvm::Expected<TunedSchedules> TunedSchedules::read(StringRef path) {
  auto file = llvm::MemoryBuffer::getFile(path);
  if (!file)
    return llvm::createFileError(path, file.getError());
  llvm::Expected<std::vector<Entry>> entries =
      parseEntries(decodeText((*file)->getBuffer()));
  if (!entries)
    return llvm::createFileError(path, entries.takeError());
  TunedSchedules schedules;
  for (const Entry &entry : *entries)
    schedules.set(entry.chip, entry.problem, entry.winner);
  return schedules;
}

std::string TunedSchedules::toJSON() const {
  std::string text;
  llvm::raw_string_ostream stream(text);
  json::OStream out(stream, /*IndentSize=*/2);
  auto writeTime = [&](StringRef name, double microseconds) {
    out.attributeBegin(name);
    out.rawValue(llvm::formatv("{0:f2}", microseconds).str());
    out.attributeEnd();
  };
  out.object([&] {
    out.attribute("ingot_schedules", fileVersion);
    out.attributeArray("schedules", [&] {
      for (const auto &[key, winner] : winners)
        out.object([&] {
          out.attribute("chip", key.first);
          out.attribute("problem", key.second);
          out.attribute("schedule", winner.schedule);
          out.attribute("device", toJSONText(winner.device));
          writeTime("time_us", winner.microseconds);
          writeTime("default_time_us", winner.defaultMicroseconds);
          out.attribute("estimated", winner.isEstimate);
        });
    });
  });
  return text + "\n";
}

void TunedSchedules::set(StringRef chip, StringRef problem, Winner winner) {
  winners[{chip.str(), problem.str()}] = std::move(winner);
}

const TunedSchedules::Winner *TunedSchedules::lookup(StringRef chip,
                                                     StringRef problem) const {
  auto found = winners.find({chip.str(), problem.str()});
  return found == winners.end() ? nullptr : &found->second;
}

void TunedSchedules::attach(ModuleOp module, StringRef chip) const {
  MLIRContext *context = module.getContext();
  context->loadDialect<IngotDialect, tile::TileDialect>();
  NamedAttrList schedules;
  for (const auto &[key, winner] : winners)
    if (key.first == chip && !key.second.empty())
      schedules.append(key.second, parseAttribute(winner.schedule, context));
  tile::TileDialect::TunedAttrHelper(context).setAttr(
      module, schedules.getDictionary(context));
}
