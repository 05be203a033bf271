# What `cmake --install` and CPack add to the libraries. The components are runtime, development,
# tools and bench. The bench may link WiredTiger, which is under the GPL, so no package holds it.

include(CMakePackageConfigHelpers)

set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/deltaleaf")
install(DIRECTORY include/deltaleaf TYPE INCLUDE COMPONENT development)
install(EXPORT deltaleaf-targets NAMESPACE deltaleaf:: FILE deltaleafConfig.cmake
        DESTINATION "${package_dir}" COMPONENT development)
write_basic_package_version_file(deltaleafConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES "${PROJECT_BINARY_DIR}/deltaleafConfigVersion.cmake"
        DESTINATION "${package_dir}" COMPONENT development)
install(FILES LICENSE TYPE DOC COMPONENT runtime)

foreach(program deltaleaf_cli deltaleaf-emu)
  if(TARGET ${program})
    install(TARGETS ${program} COMPONENT tools)
  endif()
endforeach()

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB)
  set(CPACK_SOURCE_GENERATOR "")
  set(CPACK_PACKAGE_CONTACT "The deltaleaf authors")
  set(CPACK_PACKAGE_DESCRIPTION "The libraries, their headers, and the command-line tools.")
  set(CPACK_PACKAGE_DIRECTORY "${PROJECT_BINARY_DIR}")
  set(CPACK_COMPONENTS_ALL runtime development tools)
  set(CPACK_COMPONENTS_GROUPING ALL_COMPONENTS_IN_ONE)
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEB_COMPONENT_INSTALL ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION database)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
  # The static libraries link against these.
  set(CPACK_DEBIAN_PACKAGE_DEPENDS "liburing-dev, libxxhash-dev, libzstd-dev, zlib1g-dev")
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS fuse3)
  include(CPack)
endif()
