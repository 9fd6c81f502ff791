//===- Bodies.cpp - Draws the scalar maths of a pointwise op --------------===//

#include "Generator.h"

using llvm::formatv;

namespace ingot::harness {

namespace {
/// Each function returns the name of a value that is at most `depth` ops deep.
class BodyGenerator {
public:
  BodyGenerator(Draws &draws, ArrayRef<Tensor> inputs)
      : draws(draws), inputs(inputs) {}

  std::string drawFloat(int64_t depth);
  std::string drawInteger(int64_t depth);
  std::string finish(StringRef value, StringRef type) const {
    return formatv("{0}    ingot.yield {1} : {2}\n", text, value, type);
  }

private:
  std::string drawCondition(int64_t depth);
  /// Returns an input of the one kind, or else converts one of the other.
  std::string drawInput(bool isFloat);
  std::string drawSelection(bool isFloat, int64_t depth);
  std::string addOp(StringRef op, ArrayRef<std::string> operands,
                    StringRef type);
  std::string addConstant(const std::string &value, StringRef type) {
    return addOp("arith.constant", value, type);
  }
  std::string toInteger(std::string value);

  Draws &draws;
  ArrayRef<Tensor> inputs;
  std::string text;
  int numOps = 0;
};
} // namespace

std::string BodyGenerator::addOp(StringRef op, ArrayRef<std::string> operands,
                                 StringRef type) {
  std::string name = formatv("%s{0}", numOps++);
  text += formatv("    {0} = {1} {2} : {3}\n", name, op,
                  llvm::iterator_range(operands), type);
  return name;
}

/// Only a value in range may be converted, and NaN is not.
std::string BodyGenerator::toInteger(std::string value) {
  value = addOp("arith.maxnumf", {value, addConstant("-1.0e+6", "f32")}, "f32");
  value = addOp("arith.minnumf", {value, addConstant("1.0e+6", "f32")}, "f32");
  return addOp("arith.fptosi", value, "f32 to i32");
}

std::string BodyGenerator::drawInput(bool isFloat) {
  int64_t index = draws.below(std::ssize(inputs));
  std::string name = formatv("%x{0}", index);
  if (isInteger(inputs[index].type) != isFloat)
    return name;
  return isFloat ? addOp("arith.sitofp", name, "i32 to f32") : toInteger(name);
}

// The operands in braces are drawn from left to right.

std::string BodyGenerator::drawSelection(bool isFloat, int64_t depth) {
  auto draw = [&] { return isFloat ? drawFloat(depth) : drawInteger(depth); };
  return addOp("arith.select", {drawCondition(depth), draw(), draw()},
               isFloat ? "f32" : "i32");
}

std::string BodyGenerator::drawCondition(int64_t depth) {
  if (depth > 0 && draws.chance(20)) {
    StringRef op = draws.oneOf({"arith.andi", "arith.ori", "arith.xori"});
    return addOp(op, {drawCondition(depth - 1), drawCondition(depth - 1)},
                 "i1");
  }
  if (draws.chance(25)) {
    std::string predicate =
        draws.oneOf({"eq", "ne", "slt", "sge", "ult", "ugt"});
    return addOp("arith.cmpi",
                 {predicate, drawInteger(depth), drawInteger(depth)}, "i32");
  }
  std::string predicate =
      draws.oneOf({"olt", "ole", "ogt", "oeq", "une", "uge", "ult", "uno"});
  return addOp("arith.cmpf", {predicate, drawFloat(depth), drawFloat(depth)},
               "f32");
}

std::string BodyGenerator::drawFloat(int64_t depth) {
  if (depth-- == 0 || draws.chance(20))
    return draws.chance(80)
               ? drawInput(/*isFloat=*/true)
               : addConstant(
                     draws.oneOf({"0.0", "1.0", "-1.0", "0.5", "2.0", "6.0",
                                  "0.1", "255.0", "1.0e+9", "1.0e-9"}),
                     "f32");
  switch (draws.below(10)) {
  case 0:
    return drawSelection(/*isFloat=*/true, depth);
  case 1:
    return addOp("arith.sitofp", drawInteger(depth), "i32 to f32");
  case 2: {
    std::string narrow = draws.oneOf({"f16", "bf16"});
    return addOp("arith.extf",
                 addOp("arith.truncf", drawFloat(depth), "f32 to " + narrow),
                 narrow + " to f32");
  }
  case 3:
    return addOp("math.fma",
                 {drawFloat(depth), drawFloat(depth), drawFloat(depth)}, "f32");
  case 4:
  case 5: {
    StringRef op = draws.oneOf(
        {"arith.negf", "math.absf", "math.floor", "math.ceil", "math.roundeven",
         "math.sqrt", "math.rsqrt", "math.exp", "math.exp2", "math.expm1",
         "math.log", "math.log2", "math.log1p", "math.tanh", "math.erf"});
    return addOp(op, drawFloat(depth), "f32");
  }
  default:
    StringRef op = draws.oneOf({"arith.addf", "arith.addf", "arith.subf",
                                "arith.mulf", "arith.mulf", "arith.divf",
                                "arith.maximumf", "arith.minimumf",
                                "arith.maxnumf", "arith.minnumf", "math.powf"});
    return addOp(op, {drawFloat(depth), drawFloat(depth)}, "f32");
  }
}

std::string BodyGenerator::drawInteger(int64_t depth) {
  if (depth-- == 0 || draws.chance(20))
    return draws.chance(80)
               ? drawInput(/*isFloat=*/false)
               : addConstant(draws.oneOf({"0", "1", "-1", "127", "255", "65535",
                                          "16777217"}),
                             "i32");
  switch (draws.below(8)) {
  case 0:
    return drawSelection(/*isFloat=*/false, depth);
  case 1:
    return toInteger(drawFloat(depth));
  case 2:
  case 3: {
    StringRef op = draws.oneOf({"arith.shli", "arith.shrui", "arith.shrsi",
                                "arith.divsi", "arith.remsi"});
    return addOp(op,
                 {drawInteger(depth),
                  addConstant(std::to_string(draws.between(1, 31)), "i32")},
                 "i32");
  }
  default:
    StringRef op =
        draws.oneOf({"arith.addi", "arith.subi", "arith.muli", "arith.maxsi",
                     "arith.minsi", "arith.andi", "arith.ori", "arith.xori"});
    return addOp(op, {drawInteger(depth), drawInteger(depth)}, "i32");
  }
}

std::string drawBody(Draws &draws, ArrayRef<Tensor> inputs, ElementType type) {
  BodyGenerator body(draws, inputs);
  int64_t depth = draws.between(1, 3);
  return isInteger(type) ? body.finish(body.drawInteger(depth), "i32")
                         : body.finish(body.drawFloat(depth), "f32");
}

} // namespace ingot::harness
