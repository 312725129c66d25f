# The names of SPIR-V's enumerants, for error messages, as rows taken from the Khronos header.
find_file(SHOAL_SPIRV_HEADER spirv/unified1/spirv.h REQUIRED)
get_filename_component(spirv_include ${SHOAL_SPIRV_HEADER}/../../.. ABSOLUTE)
target_include_directories(shoal_objects SYSTEM PRIVATE ${spirv_include})
set(spirv_kinds "Op|Capability|ExecutionModel|ExecutionMode|StorageClass|BuiltIn|Dim|ImageFormat")
file(STRINGS ${SHOAL_SPIRV_HEADER} spirv_rows REGEX "^ *Spv(${spirv_kinds})[A-Z][A-Za-z0-9_]* = [0-9]+,")
list(TRANSFORM spirv_rows REPLACE "^ *Spv(${spirv_kinds})([A-Z][A-Za-z0-9_]*) = ([0-9]+),.*" "NAME(\\1, \\2, \\3)\n")
list(JOIN spirv_rows "" spirv_rows)
file(CONFIGURE OUTPUT ${SHOAL_GENERATED}/spirv/names.inc CONTENT "${spirv_rows}")
