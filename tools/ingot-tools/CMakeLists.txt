# One executable that is all the tools, with the parts of LLVM that they use
# linked in. It is made of the tools' own objects, for utils/package-tools.sh.

add_executable(ingot-tools EXCLUDE_FROM_ALL ingot-tools.cpp)
set_target_properties(ingot-tools PROPERTIES
  INGOT_STATIC_LLVM ON
  BUILD_WITH_INSTALL_RPATH ON
  INSTALL_RPATH $ORIGIN/../lib)

function(add_tool_object tool entry)
  add_custom_command(OUTPUT ${tool}.o
    COMMAND ${LLVM_TOOLS_BINARY_DIR}/llvm-objcopy --redefine-sym main=${entry}
      $<TARGET_OBJECTS:${tool}> ${tool}.o
    DEPENDS ${tool})
  target_sources(ingot-tools PRIVATE ${tool}.o)
endfunction()
add_tool_object(ingot-compile ingotCompileMain)
add_tool_object(ingot-driver ingotDriverMain)
add_tool_object(ingot-run ingotRunMain)

# CMake's targets for these archives would bring in libLLVM.so after all.
file(GLOB archives
  ${LLVM_LIBRARY_DIR}/libLLVM*.a ${LLVM_LIBRARY_DIR}/libMLIR*.a)
target_link_libraries(ingot-tools PRIVATE
  IngotHarness "$<LINK_GROUP:RESCAN,${archives}>" )
target_link_options(ingot-tools PRIVATE
  -no-pie LINKER:--gc-sections,--strip-all)

# lld starts every back end that LLVM has, which would double the size.
set(unused ${LLVM_TARGETS_TO_BUILD})
list(REMOVE_ITEM unused AMDGPU NVPTX)
foreach(backend ${unused})
  foreach(part Target TargetInfo TargetMC AsmParser AsmPrinter)
    target_link_options(ingot-tools PRIVATE
      LINKER:--defsym=LLVMInitialize${backend}${part}=ingotSkipBackend)
  endforeach()
endforeach()
