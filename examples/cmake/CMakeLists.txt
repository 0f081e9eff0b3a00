# Compiles a shader into a C program, and again whenever it or one of its includes changes.
#
#     cmake -S examples/cmake -B build && cmake --build build && build/sky
cmake_minimum_required(VERSION 3.21)
project(sky C)

find_program(UMBER umber REQUIRED)

# Gives `target` two headers: NAME.spv.h has the module, and NAME.h the structs of its buffers.
function(add_shader target name profile)
  set(source "${CMAKE_CURRENT_SOURCE_DIR}/shaders/${name}.hlsl")
  set(stem "${CMAKE_CURRENT_BINARY_DIR}/${name}")
  add_custom_command(
    OUTPUT "${stem}.spv.h" "${stem}.h"
    COMMAND "${UMBER}" build "${source}" -T ${profile} --depfile "${stem}.d" -- -Fh "${stem}.spv.h" -Vn ${name}_spirv
    COMMAND "${UMBER}" reflect "${source}" -T ${profile} --emit c -o "${stem}.h"
    DEPENDS "${source}"
    DEPFILE "${stem}.d"
    VERBATIM)
  target_sources(${target} PRIVATE "${stem}.spv.h" "${stem}.h")
  target_include_directories(${target} PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
endfunction()

add_executable(sky main.c)
set_target_properties(sky PROPERTIES C_STANDARD 11)
add_shader(sky sky ps_6_0)
