cmake_minimum_required(VERSION 3.20)
project(shoal VERSION 0.1.0 LANGUAGES C)

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_options(-Wall -Wextra -Werror -ffp-contract=off)
include_directories(src include)

file(GLOB_RECURSE compiler_sources CONFIGURE_DEPENDS src/*.c)
list(FILTER compiler_sources EXCLUDE REGEX "/src/(sim|cli)/")
add_library(shoal_core STATIC ${compiler_sources})
target_link_libraries(shoal_core PUBLIC m)
