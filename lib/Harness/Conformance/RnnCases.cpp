//===- RnnCases.cpp - Recurrent networks ----------------------------------===//

#include "Cases.h"
#include "ingot/Harness/RnnWriter.h"
#include "llvm/ADT/StringExtras.h"

using llvm::formatv;

namespace ingot::harness {

using Batch = RnnOptions::Batch;
using Storage = ProgramWriter::Storage;

/// With `trains`, the function goes on to both gradients.
static Job makeJob(std::string name, const RnnOptions &options, bool trains,
                   Storage storage = Storage::Argument) {
  ProgramWriter writer;
  writer.setStorage(storage);
  RnnWriter rnn(writer, options);
  Tensors results = rnn.forward(trains);
  if (trains) {
    // In 16 bits so many signs are in doubt that the gradients of ReLU have
    // tight bounds only for a reserve that is given.
    if (options.cell == RnnCell::Relu && options.type != ElementType::F32)
      results.append(rnn.takeReserve());
    results.append(rnn.dataGrad());
    results.append(rnn.weightGrad());
  }
  Job job = {std::move(name),
             writer.finish("rnn", results),
             rnn.getSizes(),
             {DataKind::Random}};
  if (options.batch == Batch::Padded)
    job.data.push_back(DataKind::NonFinite);
  return job;
}

std::vector<Job> getRnnCases() {
  std::vector<Job> cases;
  for (RnnCell cell : {RnnCell::Relu, RnnCell::Tanh})
    for (RnnDirection direction :
         {RnnDirection::Forward, RnnDirection::Bidirectional})
      for (StringRef absent :
           {"hx", "dhy", "hx-dhy", "hy", "dhx", "hy-dhx", "hx-dhy-hy-dhx"}) {
        RnnOptions options = {.cell = cell,
                              .steps = 3,
                              .samples = 32,
                              .inputWidth = 128,
                              .units = 128,
                              .direction = direction};
        options.absent.insert_range(llvm::split(absent, '-'));
        cases.push_back(
            makeJob(formatv("rnn-{0}-{1}-no-{2}", stringifyRnnCell(cell),
                            stringifyRnnDirection(direction), absent),
                    options, /*trains=*/true));
      }

  RnnOptions lstm = {.type = ElementType::F16,
                     .steps = 600,
                     .samples = 110,
                     .inputWidth = 2,
                     .units = 2,
                     .layers = 2,
                     .direction = RnnDirection::Bidirectional,
                     .hasBiases = true};
  cases.push_back(makeJob("rnn-long-many-rows", lstm, /*trains=*/false));
  lstm = {.steps = 4593,
          .samples = 2,
          .inputWidth = 8,
          .units = 8,
          .hasBiases = true};
  cases.push_back(makeJob("rnn-long-f32", lstm, /*trains=*/true));
  lstm.type = ElementType::F16;
  lstm.steps = 2000;
  lstm.samples = 3;
  cases.push_back(makeJob("rnn-long-f16", lstm, /*trains=*/true));
  return cases;
}

namespace {
class RnnGenerator : Draws {
public:
  using Draws::Draws;

  Job generate(std::string name);

private:
  void drawCell();
  void drawSizes();
  void drawBatch();
  /// Draws what only inference takes.
  void drawVariants();

  RnnOptions options;
};
} // namespace

void RnnGenerator::drawCell() {
  using enum RnnCell;
  options.cell = oneOf({Relu, Tanh, Lstm, Lstm, Gru, Gru});
  options.type = oneOf({ElementType::F32, ElementType::F16, ElementType::BF16});
  options.direction = oneOf({RnnDirection::Forward, RnnDirection::Forward,
                             RnnDirection::Reverse, RnnDirection::Bidirectional,
                             RnnDirection::Bidirectional});
  if (options.cell == Lstm)
    options.gates = oneOf({"", "ifog", "iofg", "gofi"});
  if (options.cell == Gru) {
    options.gates = oneOf({"", "zrn"});
    options.resetsBefore = chance(50);
  }
  options.hasBiases = chance(60);
  options.skipsInput = chance(15);
  options.isFlat = chance(20);
  for (StringRef name : {"hx", "cx", "hy", "cy", "dhy", "dcy", "dhx", "dcx"})
    if (chance(35))
      options.absent.insert(name);
}

/// The wide networks need several workgroups, and are short for the
/// simulator's sake.
void RnnGenerator::drawSizes() {
  bool isWide = chance(12);
  options.units = isWide       ? between(256, 600)
                  : chance(40) ? 8 * between(1, 12)
                               : between(1, 70);
  if (isWide && chance(50))
    options.units -= options.units % 64;
  options.inputWidth = chance(40) ? 8 * between(1, 6) : between(1, 40);
  if (options.skipsInput)
    options.inputWidth = options.units;
  options.steps = isWide ? between(2, 4) : between(1, 12);
  options.samples = isWide || chance(70) ? between(1, 9) : between(10, 40);
  options.layers = isWide ? 1 : oneOf({1, 1, 2, 2, 3});
  if (options.layers > 1 && chance(40))
    options.dropout = oneOf({0.1f, 0.25f, 0.5f});
}

void RnnGenerator::drawBatch() {
  options.batch = oneOf({Batch::Full, Batch::Padded, Batch::Packed});
  if (options.batch == Batch::Packed)
    options.rows = between(options.samples, options.steps * options.samples);
  else
    options.isBatchMajor = chance(40);
  options.isDynamic = chance(35);
}

void RnnGenerator::drawVariants() {
  if (options.cell == RnnCell::Lstm) {
    options.hasPeepholes = chance(60);
    options.otherClauses += chance(40) ? " couple_gates" : "";
  }
  options.otherClauses += chance(50) ? " clip 0.75" : "";
  if (!chance(60))
    return;
  int64_t count = std::max<int64_t>(
      std::ssize(RnnGeometry::getDefaultGates(options.cell)) - 1, 1);
  int64_t sets =
      options.direction == RnnDirection::Bidirectional ? between(1, 2) : 1;
  SmallVector<std::string> functions;
  for (int64_t index = 0; index < sets * count; ++index) {
    bool isControl = count > 1 && index % count == 0;
    functions.push_back(formatv(
        "#ingot.activation<{0}>",
        isControl ? oneOf({"logistic", "hard_sigmoid [0.2, 0.4]"})
                  : oneOf({"tanh [0.75, 1.25]", "elu", "leaky_relu [0.1]"})));
  }
  options.otherClauses += " activations [" + llvm::join(functions, ", ") + "]";
}

Job RnnGenerator::generate(std::string name) {
  drawCell();
  drawSizes();
  drawBatch();
  bool trains = chance(65);
  if (!trains && chance(50))
    drawVariants();
  Storage storage =
      oneOf({Storage::Argument, Storage::Immutable, Storage::Constant});
  return makeJob(std::move(name), options, trains, storage);
}

Job getRandomRnn(uint64_t seed, int64_t index) {
  constexpr uint64_t family = 'R' << 8 | 'N';
  return RnnGenerator(RandomBits(seed).fork(family).fork(index))
      .generate(formatv("rnn-{0}", index));
}

} // namespace ingot::harness
