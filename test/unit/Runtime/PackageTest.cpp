//===- PackageTest.cpp - Tests of the C API's questions on packages -------===//

#include "Support.h"

#include <fstream>

using namespace ingot;
using namespace ingot::package::sample;
using namespace ingot::test;
using testing::ElementsAre;

TEST(Package, DescribesItsFunctions) {
  PackageHandle package = loadPackage(makePackage());
  const IngotPackageInfo *info = ingotPackageGetInfo(package.get());
  ASSERT_EQ(info->numTargets, 1u);
  EXPECT_STREQ(info->targets[0], "gfx942");
  ASSERT_EQ(info->numFunctions, 2u);
  const IngotFunctionInfo &affine = info->functions[0];
  ASSERT_EQ(affine.numSizes, 1u);
  EXPECT_STREQ(affine.sizes[0].name, "rows");
  ASSERT_EQ(affine.numArguments, 2u);
  EXPECT_TRUE(affine.arguments[1].immutable);
  const IngotTensorInfo &y = affine.results[0];
  EXPECT_THAT(std::vector(y.shape, y.shape + y.rank),
              ElementsAre(INGOT_DYNAMIC, width));
  EXPECT_EQ(info->functions[1].results[0].type, IngotI64);
  EXPECT_EQ(info->functions[1].results[0].elementBytes, 8u);

  size_t index = 0;
  EXPECT_OK(ingotPackageFindFunction(package.get(), "units", &index));
  EXPECT_EQ(index, 1u);
  EXPECT_REFUSED(ingotPackageFindFunction(package.get(), "main", &index),
                 "no function 'main'; it has affine, units");
}

TEST(Package, InfersSizesAndShapes) {
  PackageHandle package = loadPackage(makePackage());
  int64_t rows = 0;
  auto infer = [&](std::vector<int64_t> x, std::vector<int64_t> scale) {
    IngotShape shapes[] = {{x.size(), x.data()}, {scale.size(), scale.data()}};
    return ingotPackageInferSizes(package.get(), 0, shapes, 2, &rows);
  };
  EXPECT_OK(infer({7, 4}, {4}));
  EXPECT_REFUSED(infer({28}, {4}), "argument 0 ('x') has rank 1, expected 2");
  EXPECT_REFUSED(infer({8, 4}, {5}),
                 "dimension 0 of argument 1 ('scale') is 5, expected 4");
  EXPECT_REFUSED(infer({1001, 4}, {4}), "size 'rows' is 1001, outside");
  EXPECT_EQ(rows, 7);

  int64_t shape[2];
  EXPECT_OK(ingotPackageGetResultShape(package.get(), 0, 0, &rows, shape));
  EXPECT_THAT(shape, ElementsAre(7, 4));
  EXPECT_OK(ingotPackageGetArgumentShape(package.get(), 0, 1, &rows, shape));
  EXPECT_EQ(shape[0], 4);
  EXPECT_REFUSED(ingotPackageGetResultShape(package.get(), 0, 1, &rows, shape),
                 "no result 1");
  EXPECT_REFUSED(ingotPackageGetResultShape(package.get(), 2, 0, &rows, shape),
                 "no function 2");
  EXPECT_REFUSED(
      ingotPackageGetResultShape(package.get(), 0, 0, nullptr, shape),
      "must not be null: sizes");
}

TEST(Package, LoadsFiles) {
  std::string path =
      testing::TempDir() + "modèle " + std::to_string(getpid()) + ".ingot";
  PackageHandle package;
  EXPECT_FAILS(ingotPackageLoadFile(path.c_str(), out(package)),
               IngotInvalidPackage, path + ": No such file");
  EXPECT_FAILS(ingotPackageLoadFile(CODE_FOLDER, out(package)),
               IngotInvalidPackage, "Is a directory");
  EXPECT_FAILS(ingotPackageLoadFile(CODE_FOLDER "/gfx942.hsaco", out(package)),
               IngotInvalidPackage, "not an Ingot package");
  EXPECT_FALSE(package);

  std::vector<uint8_t> file = serialize(makePackage());
  std::ofstream(path, std::ios::binary)
      .write(reinterpret_cast<char *>(file.data()), file.size());
  EXPECT_OK(ingotPackageLoadFile(path.c_str(), out(package)));
  EXPECT_TRUE(package);
  std::remove(path.c_str());
}
