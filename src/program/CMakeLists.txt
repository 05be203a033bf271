# What the three programs share. CLI11 is slow to compile, so only command_line.cpp includes it.
find_package(CLI11 REQUIRED)

add_library(deltaleaf_program STATIC command_line.cpp progress_line.cpp sizes.cpp
            manual/bash_completion.cpp manual/manual_page.cpp)
deltaleaf_target_defaults(deltaleaf_program)
target_include_directories(deltaleaf_program PUBLIC "${PROJECT_SOURCE_DIR}/src"
                           "${PROJECT_SOURCE_DIR}/include")
target_compile_definitions(deltaleaf_program PRIVATE DELTALEAF_VERSION="${PROJECT_VERSION}")
target_link_libraries(deltaleaf_program PRIVATE CLI11::CLI11)
# -O2 would only slow the build. With -O0 the linker might pick this file's unoptimised copies of
# the standard library's templates for the whole program.
set_source_files_properties(command_line.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O1>)
