//===- ChipModel.cpp - The simulated chips --------------------------------===//

#include "Code/ChipModel.h"

#include "llvm/BinaryFormat/ELF.h"

using namespace ingot::sim;
using namespace llvm::ELF;

llvm::ArrayRef<ChipModel> ingot::sim::getChipModels() {
  static constexpr ChipModel chips[] = {
      // MI300X
      {"gfx942", EF_AMDGPU_MACH_AMDGCN_GFX942, Family::CDNA3, 304, 512, 8, 2100,
       5300},
      // MI210
      {"gfx90a", EF_AMDGPU_MACH_AMDGCN_GFX90A, Family::CDNA2, 104, 512, 8, 1700,
       1638},
      // MI355X
      {"gfx950", EF_AMDGPU_MACH_AMDGCN_GFX950, Family::CDNA4, 256, 512, 8, 2400,
       8000},
      // RX 7900 XTX
      {"gfx1100", EF_AMDGPU_MACH_AMDGCN_GFX1100, Family::RDNA3, 48, 1536, 24,
       2500, 960},
      // RX 7800 XT
      {"gfx1101", EF_AMDGPU_MACH_AMDGCN_GFX1101, Family::RDNA3, 30, 1536, 24,
       2430, 624},
      // RX 7600
      {"gfx1102", EF_AMDGPU_MACH_AMDGCN_GFX1102, Family::RDNA3, 16, 1024, 16,
       2655, 288},
      // 890M
      {"gfx1150", EF_AMDGPU_MACH_AMDGCN_GFX1150, Family::RDNA3, 8, 1024, 16,
       2900, 128},
      // 8060S
      {"gfx1151", EF_AMDGPU_MACH_AMDGCN_GFX1151, Family::RDNA3, 20, 1536, 24,
       2900, 256},
      // 860M
      {"gfx1152", EF_AMDGPU_MACH_AMDGCN_GFX1152, Family::RDNA3, 4, 1024, 16,
       3000, 128},
      // 820M
      {"gfx1153", EF_AMDGPU_MACH_AMDGCN_GFX1153, Family::RDNA3, 1, 1024, 16,
       2800, 128},
      // RX 9060 XT
      {"gfx1200", EF_AMDGPU_MACH_AMDGCN_GFX1200, Family::RDNA4, 16, 1536, 24,
       3130, 320},
      // RX 9070 XT
      {"gfx1201", EF_AMDGPU_MACH_AMDGCN_GFX1201, Family::RDNA4, 32, 1536, 24,
       2970, 640},
  };
  return chips;
}
