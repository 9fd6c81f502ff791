// RUN: %exits 2 ingot-run %s 2>&1 | FileCheck %s --check-prefix=WHICH
// WHICH: error: the program has 2 functions; choose one of [double, square] with --function

// RUN: ingot-run %s --function square --verify --benchmark --profile --device sim:gfx942 | FileCheck %s --implicit-check-not=Time:
// CHECK: Ran square on sim:gfx942
// CHECK: Verified
// CHECK: Launch 0, {{.*}} (simulated)
// CHECK: estimated
// CHECK: Estimated time: {{[0-9.]+}} us (from the simulator's counters, not measured on hardware)

// RUN: ingot-run %s --function double --verify --benchmark --profile --device sim:gfx942 --json \
// RUN:   | %python -m json.tool --sort-keys | FileCheck %s --check-prefix=JSON --implicit-check-not='"time_us"'
// JSON: "data": "random data"
// JSON: "exact": 1000
// JSON: "wrong": 0
// JSON: "device": "sim:gfx942"
// JSON: "estimated_time_us":
// JSON: "function": "double"
// JSON: "name": "say \"y\""
// JSON: "profile": [
// JSON: "kernel":
// JSON: "simulated": true
// JSON: "verified": true

// The flag comes before the environment.
// RUN: env INGOT_DEVICE=sim:gfx1100 ingot-run %s --function double | FileCheck %s --check-prefix=DEVICE
// RUN: env INGOT_DEVICE=sim:gfx90a ingot-run %s --function double --device sim:gfx1100 | FileCheck %s --check-prefix=DEVICE
// DEVICE: Ran double on sim:gfx1100

// With neither, and any GPU hidden, the simulator runs it and says so.
// RUN: env -u INGOT_DEVICE CUDA_VISIBLE_DEVICES=-1 HIP_VISIBLE_DEVICES=-1 ingot-run %s --function double 2>&1 | FileCheck %s --check-prefix=DEFAULT
// DEFAULT: note: found no GPU, so running on the simulator (sim:gfx942)

!t = tensor<10x100xf32>
func.func @double(%x: !t) -> (!t {ingot.name = "say \"y\""}) {
  %0 = ingot.add %x, %x : (!t, !t) -> !t
  return %0 : !t
}

func.func @square(%x: !t) -> !t {
  %0 = ingot.multiply %x, %x : (!t, !t) -> !t
  return %0 : !t
}
