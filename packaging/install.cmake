# The public libraries, and all that is installed or packaged.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

add_library(shoal_shared SHARED ${joined})
add_dependencies(shoal_shared shoal_core)
set_target_properties(shoal_shared PROPERTIES EXPORT_NAME shoal VERSION ${PROJECT_VERSION} SOVERSION 0)
target_link_libraries(shoal_shared PRIVATE m)

# An archive would export hidden symbols too, so its copy has them made local.
set(sealed ${PROJECT_BINARY_DIR}/shoal.o)
add_custom_command(OUTPUT ${sealed} COMMAND ${CMAKE_OBJCOPY} --localize-hidden ${joined} ${sealed}
                   DEPENDS shoal_core ${joined} VERBATIM)
add_library(shoal_static STATIC ${sealed})
set_target_properties(shoal_static PROPERTIES EXPORT_NAME static)
target_link_libraries(shoal_static INTERFACE m)

foreach(library shoal_shared shoal_static)
  set_target_properties(${library} PROPERTIES OUTPUT_NAME shoal LINKER_LANGUAGE C)
  target_include_directories(${library} INTERFACE
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
endforeach()
add_library(shoal::shoal ALIAS shoal_shared)
add_library(shoal::static ALIAS shoal_static)

set(cmake_folder ${CMAKE_INSTALL_LIBDIR}/cmake/shoal)
install(TARGETS shoal_shared shoal_static EXPORT shoal)
install(EXPORT shoal NAMESPACE shoal:: FILE shoal-config.cmake DESTINATION ${cmake_folder})
write_basic_package_version_file(shoal-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/shoal-config-version.cmake DESTINATION ${cmake_folder})
install(FILES include/shoal.h TYPE INCLUDE)

# The .pc file finds the headers from its own place, so the prefix may be chosen at installation.
file(RELATIVE_PATH includes_from_pc ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(packaging/shoal.pc.in shoal.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/shoal.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

install(FILES LICENSE TYPE DOC RENAME copyright)
install(FILES README.md CHANGELOG.md TYPE DOC OPTIONAL)
install(DIRECTORY docs examples TYPE DOC OPTIONAL USE_SOURCE_PERMISSIONS)

if(SHOAL_TOOLS)
  install(TARGETS shoal)
  install(FILES packaging/completion.bash RENAME shoal
          DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
  if(NOT CMAKE_CROSSCOMPILING)
    add_custom_command(OUTPUT shoal.1 COMMAND shoal help --manual shoal.1 DEPENDS shoal VERBATIM)
    add_custom_target(shoal_manual ALL DEPENDS shoal.1)
    install(FILES ${PROJECT_BINARY_DIR}/shoal.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
  endif()
endif()

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The shoal authors")
set(CPACK_PACKAGE_DESCRIPTION "Compiles SPIR-V to AMD and Adreno machine code, with no driver or GPU.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "glslang-tools, spirv-tools, libvulkan1")
include(CPack)
