//===- RnnCells.cpp - The maths of one step of each cell ------------------===//

#include "RnnCells.h"

#include "ingot/Dialect/Ingot/IR/ScalarMath.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace ingot;

/// The gate of a GRU's candidate state is the last in every order.
constexpr int64_t candidate = 2;

static Value buildComplement(ImplicitLocOpBuilder &b, Value x) {
  return buildDifference(b, buildConstant(b, 1), x);
}

/// Builds `x * y + z`.
static Value buildProductSum(ImplicitLocOpBuilder &b, Value x, Value y,
                             Value z) {
  return buildSum(b, buildProduct(b, x, y), z);
}

//===----------------------------------------------------------------------===//
// Forwards
//===----------------------------------------------------------------------===//

static Value buildGate(ImplicitLocOpBuilder &b, const ForwardCell &cell,
                       unsigned function, ActivationMode usual, Value sum) {
  if (cell.clip)
    sum = buildAtMost(b, buildAtLeast(b, sum, -*cell.clip), *cell.clip);
  return cell.activate(function, usual, sum);
}

static CellStep buildPlain(ImplicitLocOpBuilder &b, const ForwardCell &cell,
                           Value h) {
  Value sum = buildSum(b, cell.inputs[0], cell.mix(h, 0, 1)[0]);
  auto usual = cell.geometry.cell == RnnCell::Relu ? ActivationMode::Relu
                                                   : ActivationMode::Tanh;
  return {{buildGate(b, cell, 0, usual, sum)}, {h}};
}

static CellStep buildLstm(ImplicitLocOpBuilder &b, const ForwardCell &cell,
                          Value h, Value c) {
  StringRef order = cell.geometry.gates;
  Scalars products = cell.mix(h, 0, 4);
  auto getSum = [&](char gate) {
    size_t index = order.find(gate);
    return buildSum(b, cell.inputs[index], products[index]);
  };
  auto buildControl = [&](char gate, Value peeped) {
    Value sum = getSum(gate);
    if (!cell.peepholes.empty()) {
      size_t index = order.find(gate);
      sum = buildProductSum(
          b, cell.peepholes[index - (index > order.find('g'))], peeped, sum);
    }
    return buildGate(b, cell, 0, ActivationMode::Logistic, sum);
  };
  Value i = buildControl('i', c);
  Value f = cell.couplesGates ? buildComplement(b, i) : buildControl('f', c);
  Value g = buildGate(b, cell, 1, ActivationMode::Tanh, getSum('g'));
  Value newC = buildProductSum(b, f, c, buildProduct(b, i, g));
  Value o = buildControl('o', newC);
  Value newH = buildProduct(b, o, cell.activate(2, ActivationMode::Tanh, newC));
  return {{newH, newC}, {h, c, i, f, g, o}};
}

static CellStep buildGru(ImplicitLocOpBuilder &b, const ForwardCell &cell,
                         Value h) {
  bool resetsAfter = cell.geometry.resetsAfter();
  Scalars products = cell.mix(h, 0, resetsAfter ? 3 : 2);
  auto buildControl = [&](char gate) {
    size_t index = cell.geometry.gates.find(gate);
    return buildGate(b, cell, 0, ActivationMode::Logistic,
                     buildSum(b, cell.inputs[index], products[index]));
  };
  Value r = buildControl('r'), z = buildControl('z');
  Value saved, reset;
  if (resetsAfter) {
    saved = products[candidate];
    if (cell.resetBias)
      saved = buildSum(b, saved, cell.resetBias);
    reset = buildProduct(b, r, saved);
  } else {
    saved = buildProduct(b, r, h);
    reset = cell.mix(saved, candidate, 1)[0];
  }
  Value n = buildGate(b, cell, 1, ActivationMode::Tanh,
                      buildSum(b, cell.inputs[candidate], reset));
  Value kept = buildProduct(b, z, h);
  return {{buildProductSum(b, buildComplement(b, z), n, kept)},
          {h, r, z, n, saved}};
}

CellStep ForwardCell::build(ImplicitLocOpBuilder &b, ValueRange states) const {
  if (geometry.cell == RnnCell::Lstm)
    return buildLstm(b, *this, states[0], states[1]);
  return geometry.cell == RnnCell::Gru ? buildGru(b, *this, states[0])
                                       : buildPlain(b, *this, states[0]);
}

//===----------------------------------------------------------------------===//
// Backwards
//===----------------------------------------------------------------------===//

// These two build `grad * (factor * slope)` from a function's result `y`. Only
// the last product has to wait for the step before.
static Value buildLogisticGrad(ImplicitLocOpBuilder &b, Value grad,
                               Value factor, Value y) {
  Value slope = buildProduct(b, y, buildComplement(b, y));
  return buildProduct(b, grad, buildProduct(b, factor, slope));
}

static Value buildTanhGrad(ImplicitLocOpBuilder &b, Value grad, Value factor,
                           Value y) {
  Value slope = buildComplement(b, buildProduct(b, y, y));
  return buildProduct(b, grad, factor ? buildProduct(b, factor, slope) : slope);
}

/// Puts values that are listed in the order `letters` in that of the weights.
static Scalars reorder(const RnnGeometry &geometry, StringRef letters,
                       ArrayRef<Value> values) {
  return llvm::map_to_vector(
      geometry.gates, [&](char gate) { return values[letters.find(gate)]; });
}

static CellStep buildPlainGrad(ImplicitLocOpBuilder &b,
                               const BackwardCell &cell, Value dh) {
  Value h = cell.readSaved(1);
  Value grad =
      cell.geometry.cell == RnnCell::Relu
          ? buildMasked(b, buildComparison(b, h, arith::CmpFPredicate::OGT, 0),
                        dh)
          : buildTanhGrad(b, dh, nullptr, h);
  return {{cell.mix(grad, 0)}, {grad}};
}

static CellStep buildLstmGrad(ImplicitLocOpBuilder &b, const BackwardCell &cell,
                              Value dh, Value dc) {
  Value c = cell.readSaved(1), i = cell.readSaved(2), f = cell.readSaved(3),
        g = cell.readSaved(4), o = cell.readSaved(5);
  Value squashed =
      math::TanhOp::create(b, buildProductSum(b, f, c, buildProduct(b, i, g)));
  dc = buildSum(b, dc, buildTanhGrad(b, dh, o, squashed));
  Scalars grads = reorder(
      cell.geometry, "ifgo",
      {buildLogisticGrad(b, dc, g, i), buildLogisticGrad(b, dc, c, f),
       buildTanhGrad(b, dc, i, g), buildLogisticGrad(b, dh, squashed, o)});
  return {{cell.mix(grads, 0), buildProduct(b, dc, f)}, grads};
}

static CellStep buildGruGrad(ImplicitLocOpBuilder &b, const BackwardCell &cell,
                             Value dh) {
  Value h = cell.readSaved(savedOldH), r = cell.readSaved(1),
        z = cell.readSaved(2), n = cell.readSaved(3);
  Value dn = buildTanhGrad(b, dh, buildComplement(b, z), n);
  Value dz = buildLogisticGrad(b, dh, buildDifference(b, h, n), z);
  Value kept = buildProduct(b, dh, z);
  if (cell.geometry.resetsAfter()) {
    Value dr = buildLogisticGrad(b, dn, cell.readSaved(4), r);
    Scalars grads = reorder(cell.geometry, "rzn", {dr, dz, dn});
    Value dq = grads.emplace_back(buildProduct(b, dn, r));
    return {{buildSum(b, kept, cell.mix({grads[0], grads[1], dq}, 0))}, grads};
  }
  Value dReset = cell.mix(dn, candidate);
  Scalars grads = reorder(cell.geometry, "rzn",
                          {buildLogisticGrad(b, dReset, h, r), dz, dn});
  kept = buildProductSum(b, dReset, r, kept);
  return {{buildSum(b, kept, cell.mix({grads[0], grads[1]}, 0))}, grads};
}

CellStep BackwardCell::build(ImplicitLocOpBuilder &b, ValueRange grads) const {
  if (geometry.cell == RnnCell::Lstm)
    return buildLstmGrad(b, *this, grads[0], grads[1]);
  return geometry.cell == RnnCell::Gru ? buildGruGrad(b, *this, grads[0])
                                       : buildPlainGrad(b, *this, grads[0]);
}
