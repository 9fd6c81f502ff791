//===- LaneFunction.h - What a vector instruction does to one lane --------===//
//
// An operation is written once, as a lambda on one lane's values. Its
// signature says how operands are read, and a `bool` is a lane's bit of a mask.
// Everything else is the same for all operations and is left to Vector.cpp:
// modifiers, 16-bit halves, SDWA, DPP, packing, dual issue and EXEC.
//
//===----------------------------------------------------------------------===//

#ifndef INGOT_SIMULATOR_ISA_LANEFUNCTION_H
#define INGOT_SIMULATOR_ISA_LANEFUNCTION_H

#include "ISA/Decoder.h"

namespace ingot::sim {

constexpr unsigned maxLaneSources = 4;

/// The lanes of a source. Only a 64-bit one has high words.
struct LaneSource {
  const u32 *low, *high;
};

struct LaneResults {
  Row low, high, flags;
};

struct LaneFunction {
  void (*apply)(const LaneSource *, LaneResults &, unsigned waveSize);
  llvm::SmallVector<Type, maxLaneSources> sources;
  /// `Bool` if the flag is the only result.
  Type result;
  bool hasFlag;
};

/// The unsigned integer as wide as `T`.
template <typename T>
using BitsOf = std::conditional_t<sizeof(T) == 2, u16,
                                  std::conditional_t<sizeof(T) == 4, u32, u64>>;

class LaneTable : public OpcodeTable<LaneFunction> {
public:
  static const LaneTable &getInstance();

private:
  /// `names` lack the `v_` prefix.
  template <typename Function> void define(const llvm::Twine &names, Function) {
    add(names, wrap(&Function::operator()));
  }

  template <typename T> static T load(LaneSource source, size_t lane) {
    if constexpr (std::is_same_v<T, bool>)
      return source.low[lane] != 0;
    else if constexpr (sizeof(T) == 8)
      return std::bit_cast<T>(source.low[lane] | u64(source.high[lane]) << 32);
    else
      return std::bit_cast<T>(BitsOf<T>(source.low[lane]));
  }

  static void store(LaneResults &results, size_t lane, bool flag) {
    results.flags[lane] = flag;
  }
  template <typename T>
  static void store(LaneResults &results, size_t lane, T value) {
    auto bits = std::bit_cast<BitsOf<T>>(value);
    results.low[lane] = bits;
    if constexpr (sizeof(T) == 8)
      results.high[lane] = bits >> 32;
  }
  template <typename T>
  static void store(LaneResults &results, size_t lane, Flagged<T> result) {
    store(results, lane, result.value);
    store(results, lane, result.flag);
  }

  template <typename Function, typename... Sources, size_t... Is>
  [[gnu::always_inline]] static void
  applyToLanes(const LaneSource *__restrict sources,
               LaneResults &__restrict results, unsigned waveSize,
               std::index_sequence<Is...>) {
    forEachLane(waveSize, [&](size_t lane) {
      store(results, lane, Function()(load<Sources>(sources[Is], lane)...));
    });
  }

  template <typename Function, typename Result, typename... Sources>
  static LaneFunction wrap(Result (Function::*)(Sources...) const) {
    auto apply = [](const LaneSource *sources, LaneResults &results,
                    unsigned waveSize) {
      withHostVectors([=, &results] {
        applyToLanes<Function, Sources...>(
            sources, results, waveSize, std::index_sequence_for<Sources...>());
      });
    };
    if constexpr (std::is_class_v<Result>)
      return {apply,
              {getType<Sources>()...},
              getType<decltype(Result::value)>(),
              true};
    else
      return {apply,
              {getType<Sources>()...},
              getType<Result>(),
              std::is_same_v<Result, bool>};
  }

  // VectorInteger.cpp
  void defineIntegers();
  void defineIntegerArithmetic();
  void defineBitOperations();
  template <typename T> void defineIntegerType();

  // VectorDot.cpp
  void defineDots();
  template <u32 Width> void defineIntegerDots();

  // VectorFloat.cpp
  void defineFloats();
  void defineConversions();
  template <typename T> void defineFloatType();
  template <typename T> void defineExtrema();
};

} // namespace ingot::sim

#endif // INGOT_SIMULATOR_ISA_LANEFUNCTION_H
