//===- Registration.h - The dialects and passes that Ingot uses -----------===//

#ifndef INGOT_COMPILER_REGISTRATION_H
#define INGOT_COMPILER_REGISTRATION_H

namespace mlir {
class DialectRegistry;
} // namespace mlir

namespace ingot {

/// Adds the dialects of every stage, and the extensions that lower them.
void registerDialects(mlir::DialectRegistry &registry);

/// Makes Ingot's passes and pipelines, and the upstream passes that they are
/// made of, known by name.
void registerPasses();

} // namespace ingot

#endif // INGOT_COMPILER_REGISTRATION_H
