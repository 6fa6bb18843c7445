# The installed package and its archive. Both can be moved, and the archive holds text only.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(package_dir "${CMAKE_INSTALL_DATADIR}/cmake/spla")
configure_package_config_file(cmake/spla-config.cmake.in spla-config.cmake
                              INSTALL_DESTINATION "${package_dir}"
                              PATH_VARS CMAKE_INSTALL_INCLUDEDIR
                              NO_CHECK_REQUIRED_COMPONENTS_MACRO)
write_basic_package_version_file(spla-config-version.cmake
                                 COMPATIBILITY SameMinorVersion ARCH_INDEPENDENT)

install(DIRECTORY include/spla TYPE INCLUDE)
install(FILES cmake/spla-targets.cmake
              "${PROJECT_BINARY_DIR}/spla-config.cmake"
              "${PROJECT_BINARY_DIR}/spla-config-version.cmake"
        DESTINATION "${package_dir}")
install(FILES LICENSE TYPE DOC)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_PACKAGE_FILE_NAME spla-${PROJECT_VERSION})
  set(CPACK_SOURCE_GENERATOR "")
  set(CPACK_INSTALL_CMAKE_PROJECTS "${PROJECT_BINARY_DIR};spla;Unspecified;/")
  include(CPack)
endif()
