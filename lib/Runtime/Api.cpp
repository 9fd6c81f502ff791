//===- Api.cpp - What every entry point of the C API shares ---------------===//

#include "Api.h"

IngotStatus ingot::runtime::publish(const Status &status) {
  if (!status.failed())
    return {IngotOk, ""};
  thread_local std::string message;
  message = status.getMessage();
  return {status.getCode(), message.c_str()};
}
