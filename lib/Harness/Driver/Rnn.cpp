//===- Rnn.cpp - The rnn and rnn_seq bases --------------------------------===//

#include "Base.h"
#include "ingot/Harness/RnnWriter.h"
#include "llvm/ADT/StringExtras.h"

using llvm::Error;
using llvm::Expected;

namespace ingot::harness {

/// Within these, the number of weights cannot overflow.
constexpr int64_t maxSize = 1 << 20, maxLayers = 256;

constexpr StringRef optionalTensors[] = {"hx",  "cx",  "hy",  "cy",
                                         "dhy", "dcy", "dhx", "dcx"};

static std::vector<Flag> withSharedFlags(std::vector<Flag> flags) {
  using enum Flag::Kind;
  flags.insert(
      flags.end(),
      {{"m", "mode", Text, "tanh", "relu, tanh, lstm or gru"},
       {"l", "num_layer", Positive, "1", "Layers", maxLayers},
       {"H", "hid_h", Positive, "32", "Units", maxSize},
       {"r", "bidirection", Natural, "0", "Run in both directions", 1},
       {"b", "bias", Natural, "0", "Add both biases", 1},
       {"p", "inputmode", Natural, "0", "0 linear, 1 skip", 1},
       {"F", "forw", Natural, "0",
        "1 forward + 2 data gradient + 4 weight gradient; 0 for all", 7},
       {"c", "fwdtype", Natural, "0", "0 training, 1 inference", 1},
       {"U", "use_dropout", Natural, "0", "Drop inputs of the upper layers", 1},
       {"P", "dropout", Real, "0", "The share that is dropped"},
       {"L", "seed_low", Natural, "0", "The dropout's seed", UINT32_MAX},
       {"M", "seed_high", Natural, "0", "Its high bits", UINT32_MAX},
       {"", "no-hx", Switch, "0", "Start from a hidden state of zeros"},
       {"", "no-cx", Switch, "0", "Start from a cell state of zeros"},
       {"", "no-hy", Switch, "0", "Do not store the final hidden state"},
       {"", "no-cy", Switch, "0", "Do not store the final cell state"},
       {"", "no-dhy", Switch, "0", "The gradient of hy is zero"},
       {"", "no-dcy", Switch, "0", "The gradient of cy is zero"},
       {"", "no-dhx", Switch, "0", "Do not store the gradient of hx"},
       {"", "no-dcx", Switch, "0", "Do not store the gradient of cx"},
       {"a", "rnnalgo", Ignored, "0", "Algorithm"},
       {"f", "datatype", Ignored, "1", "Type, which the base gives"},
       {"o", "dump_output", Ignored, "0", "Write the results to files"}});
  return flags;
}

static std::vector<Flag> getRnnFlags() {
  using enum Flag::Kind;
  return withSharedFlags(
      {{"n", "batchsize", Text, "4", "Samples at each step; the last repeats"},
       {"k", "seq_len", Positive, "1", "Steps", maxSize},
       {"W", "in_h", Positive, "32", "Width of the input", maxSize},
       {"q", "use_padding", Natural, "0", "Pad every step to the first", 1}});
}

static std::vector<Flag> getSequenceFlags() {
  using enum Flag::Kind;
  return withSharedFlags(
      {{"n", "batch_size", Positive, "4", "Samples", maxSize},
       {"k", "seq_len", Positive, "10", "The most steps", maxSize},
       {"K", "seq_len_array", Text, "",
        "Steps of each sample; the last repeats"},
       {"W", "in_vec", Positive, "32", "Width of the input", maxSize},
       {"I", "io_layout", Positive, "1",
        "1 packed, 2 padded time-major, 3 padded batch-major", 3}});
}

/// Reads `count` numbers up to `most`, by cutting or extending a list.
static Expected<std::vector<int64_t>> parseList(StringRef flag, StringRef text,
                                                int64_t count, int64_t most) {
  std::vector<int64_t> values;
  text.consume_back(",");
  for (StringRef word : llvm::split(text, ',')) {
    int64_t &value = values.emplace_back();
    if (word.getAsInteger(10, value) || value < 0 || value > most)
      return badInput("{0} must list integers from 0 to {1}, but has '{2}'",
                      flag, most, word);
  }
  values.resize(count, int64_t(values.back()));
  return values;
}

static Error checkPackable(StringRef flag, ArrayRef<int64_t> values) {
  if (values.front() == 0 || !llvm::is_sorted(values, std::greater()))
    return badInput("the values of {0} must start above 0, and may not grow",
                    flag);
  if (llvm::sum_of(values) > INT32_MAX)
    return badInput("the batch has more than 2^31 - 1 rows");
  return Error::success();
}

static Error readSharedFlags(const FlagValues &flags, RnnOptions &options) {
  std::optional<RnnCell> cell = symbolizeRnnCell(flags.getText("mode"));
  if (!cell)
    return badInput("-m/--mode must be relu, tanh, lstm or gru, but is '{0}'",
                    flags.getText("mode"));
  options.cell = *cell;
  if (*cell == RnnCell::Lstm || *cell == RnnCell::Gru)
    options.gates = *cell == RnnCell::Lstm ? "ifog" : "zrn";
  options.layers = flags.getInteger("num_layer");
  options.units = flags.getInteger("hid_h");
  if (flags.getInteger("bidirection"))
    options.direction = RnnDirection::Bidirectional;
  options.hasBiases = flags.getInteger("bias");
  options.skipsInput = flags.getInteger("inputmode");
  if (options.skipsInput && options.inputWidth != options.units)
    return badInput("-p/--inputmode 1 needs -W and -H to be equal, but they "
                    "are {0} and {1}",
                    options.inputWidth, options.units);
  if (flags.getInteger("use_dropout") && !flags.getInteger("fwdtype")) {
    options.dropout = float(flags.getReal("dropout"));
    if (options.dropout < 0 || options.dropout >= 1)
      return badInput("-P/--dropout must be at least 0 and below 1");
    options.seed = {int32_t(flags.getInteger("seed_low")),
                    int32_t(flags.getInteger("seed_high"))};
  }
  for (StringRef name : optionalTensors)
    if (flags.getInteger("no-" + name))
      options.absent.insert(name);
  options.isFlat = true;
  // A batch in which every sample has every step needs no lengths.
  if (llvm::count(options.lengths, options.steps) == options.samples) {
    options.lengths.clear();
    options.batch = RnnOptions::Batch::Full;
  }
  return Error::success();
}

static Expected<std::vector<Task>> getTasks(const FlagValues &flags,
                                            RnnOptions options) {
  if (Error error = readSharedFlags(flags, options))
    return error;
  bool trains = !flags.getInteger("fwdtype");
  int64_t passes = flags.getInteger("forw");
  if (passes == 0)
    passes = trains ? 7 : 1;
  if (!trains && passes != 1)
    return badInput("-c/--fwdtype 1 is inference, which has no gradients, but "
                    "-F/--forw is {0}",
                    passes);

  std::vector<Task> tasks;
  auto add =
      [&](int64_t pass, StringRef function, StringRef name,
          llvm::function_ref<ProgramWriter::Tensors(RnnWriter &)> write) {
        if (!(passes & pass))
          return;
        ProgramWriter writer;
        RnnWriter rnn(writer, options);
        ProgramWriter::Tensors results = write(rnn);
        Task &task = tasks.emplace_back(
            Task(writer, function, results).named(name, name, function));
        task.data = {DataKind::Random};
        task.operations = rnn.getNumOperations();
      };
  add(1, "rnn", "Forward RNN", [&](RnnWriter &rnn) {
    ProgramWriter::Tensors results = rnn.forward(trains);
    results.append(rnn.takeReserve());
    return results;
  });
  add(2, "rnn_data_grad", "Backward Data RNN", [](RnnWriter &rnn) {
    ProgramWriter::Tensors results = rnn.dataGrad();
    results.append(rnn.takeGateGrads());
    return results;
  });
  add(4, "rnn_weight_grad", "Backward Weights RNN",
      [](RnnWriter &rnn) { return rnn.weightGrad(); });
  return tasks;
}

static Expected<std::vector<Task>> getRnnTasks(const FlagValues &flags,
                                               const Precision &precision) {
  constexpr StringRef flag = "-n/--batchsize";
  RnnOptions options = {.type = precision.type,
                        .steps = flags.getInteger("seq_len"),
                        .inputWidth = flags.getInteger("in_h")};
  std::vector<int64_t> batches;
  if (Error error =
          parseList(flag, flags.getText("batchsize"), options.steps, maxSize)
              .moveInto(batches))
    return error;
  if (Error error = checkPackable(flag, batches))
    return error;
  options.samples = batches.front();
  for (int64_t sample = 0; sample < options.samples; ++sample)
    options.lengths.push_back(
        llvm::partition_point(batches,
                              [&](int64_t batch) { return batch > sample; }) -
        batches.begin());
  options.batch = flags.getInteger("use_padding") ? RnnOptions::Batch::Padded
                                                  : RnnOptions::Batch::Packed;
  return getTasks(flags, options);
}

static Expected<std::vector<Task>>
getSequenceTasks(const FlagValues &flags, const Precision &precision) {
  constexpr StringRef flag = "-K/--seq_len_array";
  int64_t layout = flags.getInteger("io_layout");
  RnnOptions options = {.type = precision.type,
                        .steps = flags.getInteger("seq_len"),
                        .samples = flags.getInteger("batch_size"),
                        .inputWidth = flags.getInteger("in_vec"),
                        .batch = layout == 1 ? RnnOptions::Batch::Packed
                                             : RnnOptions::Batch::Padded,
                        .isBatchMajor = layout == 3};
  StringRef lengths = flags.getText("seq_len_array");
  if (Error error =
          parseList(flag, lengths.empty() ? flags.getText("seq_len") : lengths,
                    options.samples, options.steps)
              .moveInto(options.lengths))
    return error;
  if (layout == 1)
    if (Error error = checkPackable(flag, options.lengths))
      return error;
  return getTasks(flags, options);
}

const Base rnnBase = {"rnn",
                      "Recurrent layers, with a batch for each step",
                      {},
                      getRnnFlags,
                      getRnnTasks};

const Base rnnSequenceBase = {"rnn_seq",
                              "Recurrent layers, with a length for each sample",
                              {},
                              getSequenceFlags,
                              getSequenceTasks};

} // namespace ingot::harness
