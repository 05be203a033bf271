# Maven runs this, once javac has written the JNI header. The project's own build does not.
cmake_minimum_required(VERSION 3.22)
project(deltaleaf_java LANGUAGES C CXX)

set(DELTALEAF_BUILT_IN "" CACHE PATH
    "A finished release build of this checkout, whose library is linked and not compiled again")
set(JDK "" CACHE PATH "The JDK's folder")
set(JNI_HEADERS "" CACHE PATH "Where javac wrote deltaleaf_Native.h")
set(OUTPUT "" CACHE PATH "Where the library goes, to be packed into the jar")
set(NOTICES "" CACHE PATH "Where the licence notices of the dependencies go, for the jar too")
get_filename_component(checkout ../.. ABSOLUTE)

file(GLOB sources CONFIGURE_DEPENDS native/*.cpp)
add_library(deltaleaf_jni MODULE ${sources})
target_compile_features(deltaleaf_jni PRIVATE cxx_std_20)
target_include_directories(deltaleaf_jni PRIVATE "${checkout}/include")
target_include_directories(deltaleaf_jni SYSTEM PRIVATE "${JNI_HEADERS}" "${JDK}/include"
                           "${JDK}/include/linux")
# A JNI function whose name is misspelt has no declaration in javac's header.
target_compile_options(deltaleaf_jni PRIVATE -O2 -Wall -Wextra -Wshadow -Werror=missing-declarations
                       -Wno-missing-field-initializers $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>)
# As one unit the headers are read once, and the hot path is inlined across its files.
set_target_properties(deltaleaf_jni PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0
                      EXPORT_COMPILE_COMMANDS ON LIBRARY_OUTPUT_DIRECTORY "${OUTPUT}")
# Only the JNI functions are exported, since the JVM may hold other copies of zstd and the rest.
target_link_options(deltaleaf_jni PRIVATE -s -static-libstdc++ -static-libgcc LINKER:-z,defs
                    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/native/exports.map)

if(DELTALEAF_BUILT_IN)
  set(engine "${DELTALEAF_BUILT_IN}/lib/libdeltaleaf.a")
  if(NOT EXISTS "${engine}")
    message(FATAL_ERROR "There is no ${engine}. Finish that build first.")
  endif()
else()
  add_subdirectory("${checkout}" deltaleaf EXCLUDE_FROM_ALL)
  add_dependencies(deltaleaf_jni deltaleaf)
  # The target itself would bring in the shared forms of its dependencies.
  set(engine $<TARGET_FILE:deltaleaf>)
endif()
target_link_libraries(deltaleaf_jni PRIVATE ${engine} -pthread)

# The licences of what is linked in ask that their notices go with every copy of the jar.
function(add_notice library)
  set(notice "/usr/share/doc/lib${library}-dev/copyright")
  if(EXISTS "${notice}")
    configure_file("${notice}" "${NOTICES}/lib${library}.txt" COPYONLY)
  else()
    message(WARNING "There is no ${notice}. Add lib${library}'s notice before you pass the jar on.")
  endif()
endfunction()

# The jar should need nothing installed, so each dependency is linked into it where the system has
# an archive that a shared library can hold.
include(CheckLinkerFlag)
function(link_dependency library symbol)
  add_notice(${library})
  check_linker_flag(C "-shared;-Wl,--exclude-libs,ALL,--require-defined=${symbol};-l:lib${library}.a"
                    HAS_STATIC_${library})
  if(HAS_STATIC_${library})
    target_link_libraries(deltaleaf_jni PRIVATE -l:lib${library}.a)
  else()
    message(WARNING "No lib${library}.a can be linked, so the jar will need lib${library}.so.")
    target_link_libraries(deltaleaf_jni PRIVATE ${library})
  endif()
endfunction()

link_dependency(uring io_uring_queue_init)
link_dependency(xxhash XXH3_64bits)
link_dependency(zstd ZSTD_compress)
link_dependency(lz4 LZ4_compress_default)
if(HAS_STATIC_xxhash)
  # Debian's archive lacks the function that picks instructions at run time. The hash is the same.
  target_link_options(deltaleaf_jni PRIVATE
                      LINKER:--defsym=XXH3_64bits_withSeed_dispatch=XXH3_64bits_withSeed)
endif()
