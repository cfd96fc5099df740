# The program dynaloop-fake.
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(dynaloop-fake ${sources})
target_link_libraries(dynaloop-fake PRIVATE dynaloop_gen dynaloop_export dynaloop_testing_static)
set_target_properties(dynaloop-fake PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
