//===- StatusChecks.h - Expectations on the C APIs' statuses --------------===//

#ifndef INGOT_TEST_UNIT_RUNTIME_STATUSCHECKS_H
#define INGOT_TEST_UNIT_RUNTIME_STATUSCHECKS_H

#include "ingot-c/status.h"

#include <gmock/gmock.h>

#define EXPECT_OK(call) EXPECT_STREQ((call).message, "")
#define ASSERT_OK(call) ASSERT_STREQ((call).message, "")

#define EXPECT_FAILS(call, expectedCode, text)                                 \
  {                                                                            \
    IngotStatus status = (call);                                               \
    EXPECT_EQ(status.code, expectedCode);                                      \
    EXPECT_THAT(status.message, testing::HasSubstr(text));                     \
  }
#define EXPECT_REFUSED(call, text)                                             \
  EXPECT_FAILS(call, IngotInvalidArgument, text)

#endif // INGOT_TEST_UNIT_RUNTIME_STATUSCHECKS_H
