//===- OneDNNTest.cpp - The reorder's reference against oneDNN ------------===//

#include "../../../lib/Harness/Reorder/Problem.h"
#include "../Harness/TestProgram.h"

#include <oneapi/dnnl/dnnl.hpp>

using namespace ingot::harness;
using namespace ingot::harness::reorder;
using Tag = dnnl::memory::format_tag;
using Type = dnnl::memory::data_type;

namespace {
/// A format as Ingot reads it, and as oneDNN does.
struct Format {
  const char *name;
  Tag tag;
};

struct Side {
  StringRef type;
  Format format;
};
} // namespace

#define FORMAT(name)                                                           \
  Format { #name, Tag::name }

static dnnl::memory::desc describe(ArrayRef<int64_t> shape, Side side) {
  static const llvm::StringMap<Type> types = {
      {"f32", Type::f32}, {"f16", Type::f16}, {"bf16", Type::bf16},
      {"s32", Type::s32}, {"s8", Type::s8},   {"u8", Type::u8}};
  return {shape.vec(), types.at(side.type), side.format.tag};
}

static dnnl::memory::desc addCompensation(dnnl::memory::desc desc,
                                          const Problem &problem) {
  dnnl_memory_extra_desc_t &extra = desc.data.extra;
  if (problem.s8s8Mask) {
    extra.flags |= dnnl_memory_extra_flag_compensation_conv_s8s8;
    extra.compensation_mask = int(*problem.s8s8Mask);
  }
  if (problem.zeroPointMask) {
    extra.flags |= dnnl_memory_extra_flag_compensation_conv_asymmetric_src;
    extra.asymm_compensation_mask = int(*problem.zeroPointMask);
  }
  return desc;
}

/// Only the source's scale may be an argument. oneDNN 2 has no scale for the
/// result, so that must be a power of two, whose inverse is exact.
static dnnl::primitive_attr getAttributes(const Problem &problem,
                                          ArrayRef<HostTensor> inputs) {
  dnnl::primitive_attr attributes;
  if (const std::optional<Parameter> &scale = problem.source.scale) {
    std::vector<float> scales(inputs[1].size());
    for (int64_t index = 0; index < inputs[1].size(); ++index)
      scales[index] = float(inputs[1].get(index));
    attributes.set_output_scales(int(scale->mask), scales);
  }
  if (const std::optional<Parameter> &scale = problem.result.scale)
    attributes.set_output_scales(0, {float(1 / scale->value.value_or(0))});
  for (auto [argument, side] : {std::pair(DNNL_ARG_SRC, &problem.source),
                                std::pair(DNNL_ARG_DST, &problem.result)})
    if (const std::optional<Parameter> &point = side->zeroPoint)
      attributes.set_zero_points(argument, 0, {int(point->value.value_or(0))});
  if (problem.beta) {
    dnnl::post_ops postOps;
    postOps.append_sum(*problem.beta);
    attributes.set_post_ops(postOps);
  }
  return attributes;
}

/// Returns the bytes of all results, one after the other as oneDNN has them.
static std::vector<char> runReference(TestProgram &program,
                                      ArrayRef<HostTensor> inputs,
                                      ElementType type) {
  std::vector<char> bytes;
  for (const BoundedTensor &result :
       llvm::cantFail(evaluate(program.function, inputs)).results) {
    HostTensor tensor({type, result.getShape()}, [&](int64_t index) {
      EXPECT_TRUE(result[index].isExact());
      return result[index].value;
    });
    bytes.resize(llvm::alignTo(bytes.size(), getByteWidth(type)));
    llvm::append_range(bytes, tensor.getBytes());
    type = ElementType::I32;
  }
  return bytes;
}

static void expectSameBits(Problem problem, Side source, Side result) {
  for (auto [side, given] : {std::pair(&problem.source, source),
                             std::pair(&problem.result, result)}) {
    side->tag = given.format.name;
    for (DataType type : getDataTypes())
      if (type.name == given.type)
        side->type = type;
  }
  std::string text = problem.makeJob("test").source;
  SCOPED_TRACE(text);
  TestProgram program(text);
  std::vector<HostTensor> inputs = makeInputs(
      program.function, program.getInputSpecs(), DataKind::Random, /*seed=*/1);
  problem.setParameters(inputs);
  // Its code for f16 adds a zero point even if there is none, and -0 + 0 is +0.
  if (source.type == "f16" || result.type == "f16")
    for (int64_t index = 0; index < inputs[0].size(); ++index)
      inputs[0].set(index, inputs[0].get(index) + 0.0);
  std::vector<char> ours = runReference(
      program, inputs,
      parseElementType(problem.result.type.element).value_or(ElementType()));

  dnnl::engine engine(dnnl::engine::kind::cpu, 0);
  dnnl::stream stream(engine);
  dnnl::memory from(describe(problem.shape, source), engine);
  dnnl::memory to(addCompensation(describe(problem.shape, result), problem),
                  engine);
  ASSERT_EQ(from.get_desc().get_size(), inputs.front().getBytes().size());
  // oneDNN 2.6 asks for more room for compensation than it uses.
  ASSERT_GE(to.get_desc().get_size(), ours.size());
  if (!problem.s8s8Mask && !problem.zeroPointMask)
    ASSERT_EQ(to.get_desc().get_size(), ours.size());
  auto *theirs = static_cast<char *>(to.get_data_handle());
  llvm::copy(inputs.front().getBytes(),
             static_cast<char *>(from.get_data_handle()));
  std::fill_n(theirs, ours.size(), 0);
  if (problem.beta)
    llvm::copy(inputs.back().getBytes(), theirs);
  dnnl::reorder(from, to, getAttributes(problem, inputs))
      .execute(stream, from, to);
  stream.wait();

  auto [our, their] = std::mismatch(ours.begin(), ours.end(), theirs);
  EXPECT_EQ(our, ours.end()) << "byte " << their - theirs << " differs";
}

TEST(ReorderAgainstOneDNN, Formats) {
  const std::pair<Shape, std::vector<Format>> families[] = {
      {{19}, {FORMAT(x), FORMAT(a)}},
      {{5, 19}, {FORMAT(nc), FORMAT(cn), FORMAT(io), FORMAT(AB16b16a)}},
      {{3, 19, 5}, {FORMAT(ncw), FORMAT(nwc), FORMAT(nCw8c), FORMAT(ntc)}},
      {{18, 35, 3, 2},
       {FORMAT(nchw), FORMAT(nhwc), FORMAT(chwn), FORMAT(hwio), FORMAT(nChw16c),
        FORMAT(NChw16n16c), FORMAT(OIhw4i16o4i), FORMAT(OIhw8o16i2o),
        FORMAT(Ohwi8o), FORMAT(IOhw16o16i), FORMAT(ldnc)}},
      {{2, 19, 9, 3, 2},
       {FORMAT(ncdhw), FORMAT(ndhwc), FORMAT(nCdhw4c), FORMAT(hwigo),
        FORMAT(gOIhw2i8o4i), FORMAT(Goihw8g), FORMAT(ldgoi)}}};
  for (const auto &[shape, formats] : families)
    for (auto [index, format] : llvm::enumerate(formats)) {
      expectSameBits({shape}, {"f32", formats.front()}, {"f32", format});
      expectSameBits({shape}, {"f32", format},
                     {"f32", formats[(index + 1) % formats.size()]});
    }
}

constexpr StringRef mixable[] = {"f32", "s32", "s8", "u8"};

TEST(ReorderAgainstOneDNN, Conversions) {
  auto check = [](StringRef from, StringRef to) {
    expectSameBits({{4, 35, 9, 7}}, {from, FORMAT(nchw)}, {to, FORMAT(nhwc)});
  };
  for (StringRef from : mixable)
    for (StringRef to : mixable)
      check(from, to);
  for (StringRef narrow : {"f16", "bf16"}) {
    check("f32", narrow);
    check(narrow, "f32");
  }
}

TEST(ReorderAgainstOneDNN, Scales) {
  for (StringRef type : mixable) {
    for (unsigned mask : {0, 1, 2, 3})
      expectSameBits(
          {.shape = {5, 35, 3, 3}, .source = {.scale = Parameter{mask}}},
          {"f32", FORMAT(oihw)}, {type, FORMAT(hwio)});
    expectSameBits(
        {.shape = {5, 35, 3, 3}, .result = {.scale = Parameter{0, 0.25}}},
        {type, FORMAT(nchw)}, {"s8", FORMAT(nChw8c)});
  }
}

// oneDNN may fuse a product with the sum after it, so products are exact here.
constexpr Parameter half = {0, 0.5, /*isGivenAtRunTime=*/true};

TEST(ReorderAgainstOneDNN, ZeroPoints) {
  for (StringRef from : {"s8", "u8"})
    for (StringRef to : {"s8", "u8", "s32"})
      expectSameBits({.shape = {2, 35, 5, 3},
                      .source = {.scale = half, .zeroPoint = Parameter{0, 3}},
                      .result = {.zeroPoint = Parameter{0, -5}}},
                     {from, FORMAT(nchw)}, {to, FORMAT(nhwc)});
}

TEST(ReorderAgainstOneDNN, Sum) {
  for (StringRef type : mixable)
    for (float beta : {1.0f, -0.25f})
      expectSameBits(
          {.shape = {2, 32, 5, 3}, .source = {.scale = half}, .beta = beta},
          {"f32", FORMAT(nhwc)}, {type, FORMAT(nChw16c)});
}

TEST(ReorderAgainstOneDNN, Compensation) {
  auto check = [](const Shape &shape, unsigned mask, Format from, Format to) {
    for (auto [s8s8, zeroPoint] :
         {std::pair(true, false), {false, true}, {true, true}}) {
      Problem problem = {.shape = shape, .source = {.scale = Parameter{mask}}};
      if (s8s8)
        problem.s8s8Mask = mask;
      if (zeroPoint)
        problem.zeroPointMask = mask;
      expectSameBits(problem, {"f32", from}, {"s8", to});
    }
  };
  check({35, 19, 3, 3}, 1, FORMAT(oihw), FORMAT(OIhw4i16o4i));
  check({35, 20, 3, 3}, 1, FORMAT(oihw), FORMAT(hwio));
  check({2, 35, 35, 3, 3}, 3, FORMAT(goihw), FORMAT(gOIhw4o4i));
}
