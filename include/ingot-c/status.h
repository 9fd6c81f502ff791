//===- status.h - How Ingot's C API reports errors ------------------------===//

#ifndef INGOT_C_STATUS_H
#define INGOT_C_STATUS_H

typedef enum IngotStatusCode {
  IngotOk = 0,
  /// The caller passed a bad name, size, shape or buffer.
  IngotInvalidArgument = 1,
  /// The package cannot be read, is damaged or is too new.
  IngotInvalidPackage = 2,
  /// The HIP, CUDA or simulator library is missing or too old.
  IngotNoDriver = 3,
  /// The driver loaded, but has no such device.
  IngotNoDevice = 4,
  /// The package holds no code for the device.
  IngotWrongTarget = 5,
  /// The host or the device has too little memory.
  IngotOutOfMemory = 6,
  /// The driver reported a failure, possibly one of earlier work.
  IngotDeviceFailure = 7,
  /// The compiler refused a program or an op. The message has its diagnostics.
  IngotInvalidProgram = 8
} IngotStatusCode;

typedef struct IngotStatus {
  IngotStatusCode code;
  /// Never null. Valid until the next call that fails on the same thread.
  const char *message;
} IngotStatus;

#endif // INGOT_C_STATUS_H
