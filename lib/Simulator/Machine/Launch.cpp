//===- Launch.cpp - The limits and the arguments of a launch --------------===//

#include "Machine/Launch.h"

#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/FormatVariadic.h"

using namespace ingot::sim;
using namespace llvm;
using namespace llvm::amdhsa;

unsigned Launch::getOccupancy() const {
  const ChipModel &chip = program.chip;
  unsigned registers =
      alignTo(program.kernel.getVectorRegisters(), chip.registerGranule);
  unsigned wavesPerSimd =
      std::min(chip.getWavesPerSimd(), chip.registersPerSimd / registers);
  return std::min<uint64_t>(
      wavesPerSimd * simdsPerComputeUnit / getWavesPerWorkgroup(),
      chip.getLdsBytesPerComputeUnit() / std::max<uint64_t>(getLdsBytes(), 1));
}

Error Launch::checkLimits() const {
  const ChipModel &chip = program.chip;
  const Kernel &kernel = program.kernel;
  auto refuse = [&](const Twine &reason) {
    return createStringError("cannot launch kernel '" + kernel.name + "' on " +
                             chip.name + ": " + reason);
  };
  auto exceeds = [&](StringRef what, uint64_t amount, uint64_t limit) {
    return refuse(
        formatv("{0} is {1}, and the limit is {2}", what, amount, limit));
  };

  uint64_t threads = 1;
  for (auto [groups, size, limit] : zip(grid, workgroup, maxGridSize)) {
    if (groups == 0 || size == 0)
      return refuse("the grid or the workgroup is empty");
    if (groups > limit)
      return exceeds("a grid dimension", groups, limit);
    if (uint64_t(groups) * size > UINT32_MAX)
      return exceeds("a grid dimension in threads", uint64_t(groups) * size,
                     UINT32_MAX);
    threads = SaturatingMultiply<uint64_t>(threads, size);
  }
  uint64_t maxThreads =
      std::min<uint64_t>(maxWorkgroupSize, kernel.maxWorkgroupSize);
  if (threads > maxThreads)
    return exceeds("the workgroup size", threads, maxThreads);
  if (auto required = kernel.requiredWorkgroup;
      required && workgroup != *required)
    return refuse(formatv("it was compiled for workgroups of {0:$[x]}",
                          make_range(required->begin(), required->end())));
  if (getLdsBytes() > chip.getLdsBytesPerWorkgroup())
    return exceeds("the LDS size", getLdsBytes(),
                   chip.getLdsBytesPerWorkgroup());
  if (kernel.argumentBytes > maxArgumentBytes)
    return exceeds("the argument size", kernel.argumentBytes, maxArgumentBytes);
  constexpr unsigned maxScratchBytes = 128 * 1024;
  if (kernel.descriptor.private_segment_fixed_size > maxScratchBytes)
    return exceeds("the scratch size",
                   kernel.descriptor.private_segment_fixed_size,
                   maxScratchBytes);
  if (getOccupancy() == 0)
    return refuse(formatv("{0} waves of {1} vector registers do not fit on a "
                          "compute unit",
                          getWavesPerWorkgroup(), kernel.getVectorRegisters()));

  constexpr uint32_t denormalModes = COMPUTE_PGM_RSRC1_FLOAT_DENORM_MODE_32 |
                                     COMPUTE_PGM_RSRC1_FLOAT_DENORM_MODE_16_64;
  constexpr uint32_t otherModes = COMPUTE_PGM_RSRC1_FLOAT_ROUND_MODE_32 |
                                  COMPUTE_PGM_RSRC1_FLOAT_ROUND_MODE_16_64 |
                                  COMPUTE_PGM_RSRC1_GFX9_PLUS_FP16_OVFL;
  if ((kernel.descriptor.compute_pgm_rsrc1 & (denormalModes | otherModes)) !=
      denormalModes)
    return refuse("only the default floating-point mode is simulated");
  if (!chip.isCDNA() && !(kernel.descriptor.kernel_code_properties &
                          KERNEL_CODE_PROPERTY_ENABLE_WAVEFRONT_SIZE32))
    return refuse("only waves of 32 lanes are simulated on RDNA");
  return Error::success();
}

std::vector<uint8_t> Launch::buildConstants() const {
  constexpr size_t packetBytes = 64;
  std::vector<uint8_t> bytes = arguments;
  bytes.resize(getPacketOffset() + packetBytes);

  unsigned rank = grid[2] * workgroup[2] > 1   ? 3
                  : grid[1] * workgroup[1] > 1 ? 2
                                               : 1;
  for (const KernelArgument &argument : program.kernel.arguments) {
    if (!argument.isHidden())
      continue;
    uint64_t value = StringSwitch<uint64_t>(argument.kind)
                         .Case("hidden_block_count_x", grid[0])
                         .Case("hidden_block_count_y", grid[1])
                         .Case("hidden_block_count_z", grid[2])
                         .Case("hidden_group_size_x", workgroup[0])
                         .Case("hidden_group_size_y", workgroup[1])
                         .Case("hidden_group_size_z", workgroup[2])
                         .Case("hidden_grid_dims", rank)
                         .Case("hidden_dynamic_lds_size", dynamicLdsBytes)
                         .Default(0);
    memcpy(&bytes[argument.offset], &value,
           std::min(argument.size, sizeof(value)));
  }

  // Kernels read only the sizes from an hsa_kernel_dispatch_packet_t.
  uint8_t *packet = &bytes[getPacketOffset()];
  for (unsigned axis = 0; axis < 3; ++axis) {
    support::endian::write16le(packet + 4 + 2 * axis, workgroup[axis]);
    support::endian::write32le(packet + 12 + 4 * axis,
                               grid[axis] * workgroup[axis]);
  }
  return bytes;
}
