//===- Sizes.cpp - The run-time sizes of a model --------------------------===//

#include "Sizes.h"

#include "ingot/Dialect/Ingot/IR/Shapes.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ScopedPrinter.h"

#include <cmath>
#include <numeric>

using namespace mlir;

namespace ingot::importer {

/// The greatest number that one node may need a size to be a multiple of.
constexpr int64_t maxMultiple = 64;

std::string quote(StringRef name) {
  std::string text = "'";
  for (char character : name) {
    if (llvm::isASCII(character) && !llvm::isPrint(character))
      text += "\\" + llvm::toHex(StringRef(&character, 1));
    else
      text += character;
  }
  return text + "'";
}

bool areEqual(AffineExpr lhs, AffineExpr rhs) {
  return lhs == rhs || simplifySize(lhs - rhs) == 0;
}

namespace {
struct Product {
  int64_t number = 1;
  Shape factors;

  void multiply(AffineExpr size) {
    if (size.getKind() == AffineExprKind::Mul) {
      multiply(cast<AffineBinaryOpExpr>(size).getLHS());
      multiply(cast<AffineBinaryOpExpr>(size).getRHS());
      return;
    }
    int64_t divisor = getConstant(size).value_or(size.getLargestKnownDivisor());
    // The least integer has no magnitude, and so no greatest common divisor.
    if (llvm::MulOverflow(number, divisor, number) || number == INT64_MIN)
      number = INT64_MAX;
    if (!getConstant(size))
      factors.push_back(simplifySize(size.floorDiv(divisor)));
  }

  AffineExpr get(MLIRContext *context) const {
    return std::accumulate(factors.begin(), factors.end(),
                           getAffineConstantExpr(number, context),
                           std::multiplies<>());
  }
};
} // namespace

std::pair<AffineExpr, AffineExpr> cancelFactors(ArrayRef<AffineExpr> lhs,
                                                ArrayRef<AffineExpr> rhs,
                                                MLIRContext *context) {
  Product left, right;
  for (AffineExpr size : lhs)
    left.multiply(size);
  for (AffineExpr size : rhs)
    right.multiply(size);
  llvm::erase_if(left.factors, [&](AffineExpr factor) {
    auto *match = llvm::find_if(right.factors, [&](AffineExpr other) {
      return areEqual(factor, other);
    });
    if (match == right.factors.end())
      return false;
    right.factors.erase(match);
    return true;
  });
  int64_t common = std::max<int64_t>(std::gcd(left.number, right.number), 1);
  left.number /= common;
  right.number /= common;
  return {left.get(context), right.get(context)};
}

AffineExpr Sizes::get(StringRef name) {
  AffineExpr &size = byName[name];
  if (!size) {
    size = getAffineSymbolExpr(symbols.size(), context);
    symbols.push_back({name.str(), 1, defaultMaxSize});
  }
  return size;
}

void Sizes::declare(StringRef name, ImportOptions::Bounds bounds) {
  if (bounds.min == bounds.max) {
    byName[name] = getAffineConstantExpr(bounds.min, context);
    return;
  }
  get(name);
  symbols.back() = {name.str(), bounds.min, bounds.max, /*isDeclared=*/true};
}

std::string Sizes::Symbol::getFullName() const {
  return divisor == 1 ? name : name + "/" + std::to_string(divisor);
}

ArrayAttr Sizes::getAttribute() const {
  return ArrayAttr::get(
      context, llvm::map_to_vector(symbols, [&](const Symbol &s) -> Attribute {
        return SizeAttr::get(context, s.getFullName(), s.min, s.max);
      }));
}

std::string Sizes::describe(AffineExpr size) const {
  // Only symbols print with an 's'.
  std::string printed = llvm::to_string(size), text;
  for (StringRef rest = printed; !rest.empty();) {
    unsigned position = 0;
    if (rest.consume_front("s") && !rest.consumeInteger(10, position)) {
      text += quote(symbols[position].getFullName());
    } else {
      text += rest.front();
      rest = rest.drop_front();
    }
  }
  return text;
}

std::string Sizes::describe(ArrayRef<AffineExpr> shape) const {
  auto sizes =
      llvm::map_range(shape, [&](AffineExpr size) { return describe(size); });
  return "[" + llvm::join(sizes, ", ") + "]";
}

/// A sum of multiples of the symbols, and how far a size may be from it. Unlike
/// an interval, this knows that `s - s floordiv 2` is never negative.
struct Sizes::Line {
  SmallVector<double> slopes;
  double below = 0, above = 0;

  Line scale(double factor) const {
    return {llvm::map_to_vector(slopes, [&](double x) { return x * factor; }),
            std::min(below * factor, above * factor),
            std::max(below * factor, above * factor)};
  }
};

Sizes::Line Sizes::approximate(AffineExpr size) const {
  Line line{SmallVector<double>(symbols.size())};
  if (std::optional<int64_t> constant = getConstant(size))
    return {line.slopes, double(*constant), double(*constant)};
  if (auto symbol = dyn_cast<AffineSymbolExpr>(size)) {
    line.slopes[symbol.getPosition()] = 1;
    return line;
  }

  auto binary = cast<AffineBinaryOpExpr>(size);
  Line lhs = approximate(binary.getLHS()), rhs = approximate(binary.getRHS());
  auto [least, greatest] = getRange(rhs);
  switch (size.getKind()) {
  case AffineExprKind::Add:
    llvm::transform(llvm::zip(lhs.slopes, rhs.slopes), line.slopes.begin(),
                    [](auto x) { return std::get<0>(x) + std::get<1>(x); });
    return {line.slopes, lhs.below + rhs.below, lhs.above + rhs.above};
  case AffineExprKind::Mod:
    return {line.slopes, 0, greatest - 1};
  case AffineExprKind::Mul:
    break;
  default:
    if (size.getKind() == AffineExprKind::FloorDiv)
      lhs.below -= greatest - 1;
    else
      lhs.above += greatest - 1;
    least = 1 / std::max(least, 1.0);
    greatest = 1 / std::max(greatest, 1.0);
  }
  if (least == greatest)
    return lhs.scale(least);
  auto [min, max] = getRange(lhs);
  auto [below, above] =
      std::minmax({min * least, min * greatest, max * least, max * greatest});
  return {line.slopes, below, above};
}

std::pair<double, double> Sizes::getRange(const Line &line) const {
  double least = line.below, greatest = line.above;
  for (auto [slope, symbol] : llvm::zip(line.slopes, symbols)) {
    least += slope * double(slope > 0 ? symbol.min : symbol.max);
    greatest += slope * double(slope > 0 ? symbol.max : symbol.min);
  }
  // Sizes are whole, and slopes such as 1/3 are rounded.
  constexpr double slack = 1e-6;
  return {std::ceil(least - slack), std::floor(greatest + slack)};
}

double Sizes::getLeast(AffineExpr size) const {
  return getRange(approximate(size)).first;
}

bool Sizes::isAtMost(AffineExpr lhs, AffineExpr rhs) const {
  if (getConstant(lhs) && getConstant(rhs))
    return getConstant(lhs) <= getConstant(rhs);
  return areEqual(lhs, rhs) || getLeast(rhs - lhs) >= 0;
}

bool Sizes::assumeAtMost(AffineExpr lhs, AffineExpr rhs) {
  if (isAtMost(lhs, rhs))
    return true;
  for (Symbol &symbol : symbols) {
    if (symbol.isDeclared)
      continue;
    for (int64_t *bound : {&symbol.min, &symbol.max}) {
      // Bisects between the bound, which fails, and the other one.
      int64_t fails = *bound, holds = symbol.min + symbol.max - fails;
      *bound = holds;
      if (!isAtMost(lhs, rhs)) {
        *bound = fails;
        continue;
      }
      while (std::abs(holds - fails) > 1) {
        *bound = std::midpoint(holds, fails);
        (isAtMost(lhs, rhs) ? holds : fails) = *bound;
      }
      *bound = holds;
      return true;
    }
  }
  return false;
}

bool Sizes::bind(unsigned position, AffineExpr size) {
  if (symbols[position].isDeclared || size.isFunctionOfSymbol(position))
    return false;
  Shape renumbered;
  for (unsigned other : llvm::seq(getNumSymbols()))
    renumbered.push_back(
        getAffineSymbolExpr(other - (other > position), context));
  renumbered[position] = size.replaceSymbols(renumbered);
  for (auto &entry : byName)
    entry.second = entry.second.replaceSymbols(renumbered);
  symbols.erase(&symbols[position]);
  return true;
}

bool Sizes::makeMultiple(unsigned position, AffineExpr difference) {
  Symbol &symbol = symbols[position];
  AffineExpr size = getAffineSymbolExpr(position, context);
  for (int64_t factor = 2; factor <= maxMultiple; ++factor) {
    int64_t min = llvm::divideCeilSigned(symbol.min, factor);
    if (min > symbol.max / factor ||
        simplifySize(difference.replace(size, size * factor)) != 0)
      continue;
    symbol.min = min;
    symbol.max /= factor;
    symbol.divisor *= factor;
    for (auto &entry : byName)
      entry.second = entry.second.replace(size, size * factor);
    return true;
  }
  return false;
}

bool Sizes::unify(AffineExpr lhs, AffineExpr rhs) {
  // Later symbols go first, so that the first input's names survive.
  for (unsigned position : llvm::reverse(llvm::seq(getNumSymbols()))) {
    AffineExpr symbol = getAffineSymbolExpr(position, context);
    if ((lhs == symbol && bind(position, rhs)) ||
        (rhs == symbol && bind(position, lhs)) ||
        makeMultiple(position, lhs - rhs)) {
      ++generation;
      return true;
    }
  }
  return false;
}

} // namespace ingot::importer
