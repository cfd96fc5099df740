find_package(Python3 REQUIRED COMPONENTS Interpreter)
add_test(NAME docs COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/check_docs.py ${PROJECT_SOURCE_DIR}
    $<TARGET_FILE:dynaloop-gen> ${CMAKE_C_COMPILER} ${CMAKE_CXX_COMPILER} ${dynaloop_uv_CFLAGS})
add_custom_target(docs DEPENDS dynaloop-gen)

# extract_page(<page> <variable>): puts the page's schemas and NAME.inc in the folder NAME; lists the schemas.
function(extract_page page variable)
    cmake_path(GET page STEM name)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${page})
    execute_process(COMMAND ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/extract.py
        ${PROJECT_SOURCE_DIR}/${page} ${CMAKE_CURRENT_BINARY_DIR}/${name}
        OUTPUT_VARIABLE schemas COMMAND_ERROR_IS_FATAL ANY)
    set(${variable} ${schemas} PARENT_SCOPE)
endfunction()

# test_recipes.c includes the recipes' code. The test `docs` checks that code for warnings.
extract_page(docs/recipes.md schemas)
add_library(recipe_schemas STATIC EXCLUDE_FROM_ALL)
dynaloop_generate(recipe_schemas ${schemas})
target_include_directories(recipe_schemas PUBLIC ${PROJECT_SOURCE_DIR}/include)
target_include_directories(recipe_schemas SYSTEM INTERFACE ${CMAKE_CURRENT_BINARY_DIR}/recipes)
target_link_libraries(docs_recipes PRIVATE recipe_schemas)

# The README's program, built from the README and run as a newcomer would run it.
if(NOT TARGET dynaloop-fake)
    return()
endif()
extract_page(README.md schemas)
file(CONFIGURE OUTPUT readme.c CONTENT "#include \"README/README.inc\"\n")
add_executable(docs_readme ${CMAKE_CURRENT_BINARY_DIR}/readme.c)
dynaloop_generate(docs_readme ${schemas})
target_compile_options(docs_readme PRIVATE -Wno-unused-parameter)
target_link_libraries(docs_readme PRIVATE dynaloop::dynaloop)
add_dependencies(docs_readme dynaloop-fake)
add_test(NAME docs_readme COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/run_readme.py
    $<TARGET_FILE:docs_readme> $<TARGET_FILE:dynaloop-fake>)

# The pages that give commands to type. They install this build, so their programs need its sanitizers.
if(NOT DYNALOOP_INSTALL OR NOT TARGET shop)
    return()
endif()
set(cflags "-Wall -Werror")
if(DYNALOOP_SANITIZE)
    string(APPEND cflags " -fsanitize=${DYNALOOP_SANITIZE}")
endif()
function(follow_page name)
    add_test(NAME docs_${name} COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/follow_page.py
        ${PROJECT_SOURCE_DIR}/docs/${name}.md ${PROJECT_BINARY_DIR} ${cflags} ${ARGN})
    add_custom_target(docs_${name})
    add_dependencies(docs_${name} dynaloop_static dynaloop_shared dynaloop_testing_static dynaloop_testing_shared
        dynaloop-gen dynaloop-fake dynaloop-load dynaloop-manual shop)
endfunction()
follow_page(tutorial)
follow_page(existing-table)
follow_page(production ${CMAKE_CURRENT_SOURCE_DIR}/own_table.sh)
