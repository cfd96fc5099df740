# The program dynaloop. All but its main is a library, which tests link too.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/main\\.c$")
add_library(dynaloop_cli STATIC EXCLUDE_FROM_ALL ${sources})
target_link_libraries(dynaloop_cli PUBLIC dynaloop_export dynaloop_gen dynaloop_static dynaloop_internal)

if(NOT DYNALOOP_TOOLS)
    return()
endif()
add_executable(dynaloop-cli main.c)
target_link_libraries(dynaloop-cli PRIVATE dynaloop_cli)
set_target_properties(dynaloop-cli PROPERTIES OUTPUT_NAME dynaloop RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

if(DYNALOOP_INSTALL)
    install(TARGETS dynaloop-cli)
endif()
# The program prints its own manual page, so it must be able to run here.
if(DYNALOOP_INSTALL AND NOT CMAKE_CROSSCOMPILING)
    add_custom_command(OUTPUT dynaloop.1 COMMAND dynaloop-cli help man > dynaloop.1 DEPENDS dynaloop-cli)
    add_custom_target(dynaloop-manual ALL DEPENDS dynaloop.1)
    install(FILES ${CMAKE_CURRENT_BINARY_DIR}/dynaloop.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
endif()
