//===- LoadedPackage.cpp - Loads packages and answers questions on them ---===//

#include "LoadedPackage.h"
#include "Call.h"

#include <filesystem>
#include <fstream>

using namespace ingot;
using namespace ingot::package;
using namespace ingot::runtime;

static_assert(
    int(ElementType::F32) == IngotF32 && int(ElementType::F16) == IngotF16 &&
    int(ElementType::BF16) == IngotBF16 && int(ElementType::F64) == IngotF64 &&
    int(ElementType::I8) == IngotI8 && int(ElementType::U8) == IngotU8 &&
    int(ElementType::I32) == IngotI32 && int(ElementType::I64) == IngotI64 &&
    int(ElementType::F8E4M3FN) == IngotF8E4M3FN &&
    int(ElementType::F8E5M2) == IngotF8E5M2 &&
    int(ElementType::F8E4M3FNUZ) == IngotF8E4M3FNUZ &&
    int(ElementType::F8E5M2FNUZ) == IngotF8E5M2FNUZ &&
    int(ElementType::I16) == IngotI16 && int(ElementType::U16) == IngotU16 &&
    int(ElementType::U32) == IngotU32 && int(ElementType::MAX) == IngotU64);

Status LoadedPackage::getFunction(size_t index,
                                  const FunctionT *&function) const {
  if (index >= info.numFunctions)
    return Status(IngotInvalidArgument, "there is no function ", index,
                  "; the package has ", info.numFunctions);
  function = &contents.manifest.functions[index];
  return {};
}

/// Fills in the view of the package that C callers get.
static void describe(LoadedPackage &package) {
  auto mapArray = [&](const auto &items, auto convert) {
    std::pmr::polymorphic_allocator<decltype(convert(items[0]))> allocator(
        &package.infoStorage);
    auto *array = allocator.allocate(items.size());
    std::transform(items.begin(), items.end(), array, convert);
    return array;
  };
  auto describeExtent = [](const ExprT &extent) -> int64_t {
    if (contains(extent.terms, Op::Size))
      return INGOT_DYNAMIC;
    return evaluate(extent.terms, {}).value_or(INGOT_DYNAMIC);
  };
  auto describeTensor = [&](const TensorT &tensor) {
    return IngotTensorInfo{tensor.name.c_str(),
                           IngotElementType(tensor.type),
                           getElementBytes(tensor.type),
                           tensor.shape.size(),
                           mapArray(tensor.shape, describeExtent),
                           tensor.immutable};
  };
  auto describeSize = [](const SizeT &size) {
    return IngotSizeInfo{size.name.c_str(), size.min, size.max};
  };
  auto describeFunction = [&](const FunctionT &function) {
    return IngotFunctionInfo{function.name.c_str(),
                             function.sizes.size(),
                             mapArray(function.sizes, describeSize),
                             function.arguments.size(),
                             mapArray(function.arguments, describeTensor),
                             function.results.size(),
                             mapArray(function.results, describeTensor)};
  };
  const ManifestT &manifest = package.contents.manifest;
  package.info = {manifest.functions.size(),
                  mapArray(manifest.functions, describeFunction),
                  manifest.targets.size(),
                  mapArray(manifest.targets, [](const TargetT &target) {
                    return target.chip.c_str();
                  })};
}

static Status load(std::vector<uint8_t> file, IngotPackage **package) {
  auto loaded = std::make_shared<LoadedPackage>();
  loaded->file = std::move(file);
  INGOT_TRY(readPackage(loaded->file, loaded->contents));
  describe(*loaded);
  *package = new IngotPackage{std::move(loaded)};
  return {};
}

IngotStatus ingotPackageLoadFile(const char *path, IngotPackage **package) {
  return enterApi([&] {
    INGOT_REQUIRE(path, package);
    std::error_code error;
    size_t bytes = std::filesystem::file_size(path, error);
    if (error)
      return Status(IngotInvalidPackage, path, ": ", error.message());
    std::vector<uint8_t> file(bytes);
    std::ifstream stream(path, std::ios::binary);
    if (!stream.read(reinterpret_cast<char *>(file.data()), bytes))
      return Status(IngotInvalidPackage, path, ": cannot read the file");
    return load(std::move(file), package).within(path);
  });
}

IngotStatus ingotPackageLoadMemory(const void *data, size_t bytes,
                                   IngotPackage **package) {
  return enterApi([&] {
    INGOT_REQUIRE(data, package);
    if (bytes > PTRDIFF_MAX)
      return Status(IngotInvalidArgument, "no package has ", bytes, " bytes");
    auto *begin = static_cast<const uint8_t *>(data);
    return load({begin, begin + bytes}, package);
  });
}

void ingotPackageRelease(IngotPackage *package) { delete package; }

const IngotPackageInfo *ingotPackageGetInfo(const IngotPackage *package) {
  return package ? &package->shared->info : nullptr;
}

IngotStatus ingotPackageFindFunction(const IngotPackage *package,
                                     const char *name, size_t *function) {
  return enterApi([&] {
    INGOT_REQUIRE(package, name, function);
    const auto &functions = package->shared->contents.manifest.functions;
    std::string names;
    for (size_t i = 0; i < functions.size(); ++i) {
      if (functions[i].name == name) {
        *function = i;
        return Status();
      }
      names += concatenate(i ? ", " : "; it has ", functions[i].name);
    }
    return Status(IngotInvalidArgument, "the package has no function '", name,
                  "'", names);
  });
}

IngotStatus ingotPackageInferSizes(const IngotPackage *package, size_t function,
                                   const IngotShape *arguments,
                                   size_t numArguments, int64_t *sizes) {
  return enterApi([&] {
    INGOT_REQUIRE(package);
    const FunctionT *signature;
    INGOT_TRY(package->shared->getFunction(function, signature));
    if (numArguments > 0)
      INGOT_REQUIRE(arguments);
    if (!signature->sizes.empty())
      INGOT_REQUIRE(sizes);
    std::vector<int64_t> inferred;
    INGOT_TRY(inferSizes(*signature, {arguments, numArguments}, inferred));
    std::copy(inferred.begin(), inferred.end(), sizes);
    return Status();
  });
}

static IngotStatus getShape(const IngotPackage *package, size_t function,
                            bool isResult, size_t index, const int64_t *sizes,
                            int64_t *shape) {
  return enterApi([&] {
    INGOT_REQUIRE(package);
    const FunctionT *signature;
    INGOT_TRY(package->shared->getFunction(function, signature));
    const auto &tensors = isResult ? signature->results : signature->arguments;
    const char *kind = isResult ? "result" : "argument";
    if (index >= tensors.size())
      return Status(IngotInvalidArgument, "there is no ", kind, " ", index,
                    "; '", signature->name, "' has ", tensors.size());
    const TensorT &tensor = tensors[index];
    if (!tensor.shape.empty())
      INGOT_REQUIRE(shape);
    INGOT_TRY(checkSizes(*signature, sizes));
    Bindings bindings{{sizes, signature->sizes.size()}};
    if (!getTensorBytes(tensor, bindings))
      return refuseShape({kind, index, tensor.name});
    for (const ExprT &extent : tensor.shape)
      *shape++ = *evaluate(extent.terms, bindings);
    return Status();
  });
}

IngotStatus ingotPackageGetArgumentShape(const IngotPackage *package,
                                         size_t function, size_t index,
                                         const int64_t *sizes, int64_t *shape) {
  return getShape(package, function, /*isResult=*/false, index, sizes, shape);
}

IngotStatus ingotPackageGetResultShape(const IngotPackage *package,
                                       size_t function, size_t index,
                                       const int64_t *sizes, int64_t *shape) {
  return getShape(package, function, /*isResult=*/true, index, sizes, shape);
}
