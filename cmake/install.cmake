# The installed package and its archive. Both can be moved, and the archive holds text only.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(package_dir "${CMAKE_INSTALL_DATADIR}/cmake/spla")
configure_package_config_file(cmake/spla-config.cmake.in spla-config.cmake
                              INSTALL_DESTINATION "${package_dir}"
                              PATH_VARS CMAKE_INSTALL_INCLUDEDIR CMAKE_INSTALL_LIBDIR
                              NO_CHECK_REQUIRED_COMPONENTS_MACRO)
write_basic_package_version_file(spla-config-version.cmake
                                 COMPATIBILITY SameMinorVersion ARCH_INDEPENDENT)

install(DIRECTORY include/spla TYPE INCLUDE)
install(FILES cmake/spla-targets.cmake
              "${PROJECT_BINARY_DIR}/spla-config.cmake"
              "${PROJECT_BINARY_DIR}/spla-config-version.cmake"
        DESTINATION "${package_dir}")
install(FILES LICENSE TYPE DOC)

if(TARGET spla_compiled)
  # The headers can be installed without building anything.
  install(TARGETS spla_compiled OPTIONAL COMPONENT compiled)
  set_target_properties(spla_compiled PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  file(RELATIVE_PATH prefix_from_pc "/${CMAKE_INSTALL_LIBDIR}/pkgconfig" /)
  configure_file(cmake/spla-compiled.pc.in spla-compiled.pc.new @ONLY)
  add_custom_command(TARGET spla_compiled POST_BUILD
                     COMMAND "${CMAKE_COMMAND}" -E copy spla-compiled.pc.new spla-compiled.pc)
  install(FILES "${PROJECT_BINARY_DIR}/spla-compiled.pc" OPTIONAL COMPONENT compiled
          DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
endif()

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_PACKAGE_FILE_NAME spla-${PROJECT_VERSION})
  set(CPACK_SOURCE_GENERATOR "")
  set(CPACK_INSTALL_CMAKE_PROJECTS "${PROJECT_BINARY_DIR};spla;Unspecified;/")
  include(CPack)
endif()
