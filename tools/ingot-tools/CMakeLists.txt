# libingot-compiler.so holds the compiler's C API, the tools' own objects and
# the one copy of LLVM that they share. ingot-tools starts a tool from it.

add_library(IngotCompilerLibrary SHARED Dispatch.cpp
  $<TARGET_OBJECTS:IngotCAPI>)
target_link_libraries(IngotCompilerLibrary PRIVATE IngotCAPI)
ingot_export_c_api(IngotCompilerLibrary)
set_target_properties(IngotCompilerLibrary PROPERTIES
  OUTPUT_NAME ingot-compiler INGOT_STATIC_LLVM ON)

set(list "")
foreach(tool ${INGOT_TOOLS})
  string(MAKE_C_IDENTIFIER main_${tool} entry)
  string(APPEND list "TOOL(\"${tool}\", ${entry})\n")
  add_custom_command(OUTPUT ${tool}.o
    COMMAND ${LLVM_TOOLS_BINARY_DIR}/llvm-objcopy --redefine-sym main=${entry}
      $<TARGET_OBJECTS:${tool}> ${tool}.o
    DEPENDS ${tool})
  target_sources(IngotCompilerLibrary PRIVATE ${tool}.o)
  get_target_property(libraries ${tool} LINK_LIBRARIES)
  target_link_libraries(IngotCompilerLibrary PRIVATE ${libraries})
endforeach()
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/include/ingot/Tools.inc
  CONTENT "${list}")

target_link_libraries(IngotCompilerLibrary PRIVATE IngotStaticLLVM)
target_link_options(IngotCompilerLibrary PRIVATE LINKER:--strip-all)

# lld starts every back end that LLVM has, which would double the size.
set(unused ${LLVM_TARGETS_TO_BUILD})
list(REMOVE_ITEM unused AMDGPU NVPTX)
foreach(backend ${unused})
  foreach(part Target TargetInfo TargetMC AsmParser AsmPrinter)
    target_link_options(IngotCompilerLibrary PRIVATE
      LINKER:--defsym=LLVMInitialize${backend}${part}=skipBackend)
  endforeach()
endforeach()

add_executable(ingot-tools ingot-tools.cpp)
target_link_libraries(ingot-tools PRIVATE IngotCompilerLibrary)
