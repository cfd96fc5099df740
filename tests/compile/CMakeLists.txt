# What compilers make of generated code: right use is clean, and misuse draws a diagnostic.
set(include_flags -I${PROJECT_SOURCE_DIR}/include -I${PROJECT_SOURCE_DIR}/tests/schemas -I${CMAKE_CURRENT_BINARY_DIR})
set(strict -Wall -Wextra -Wconversion -Wshadow -Wpedantic -Werror)

foreach(schema shop language catalog)
    set(path ${PROJECT_SOURCE_DIR}/tests/schemas/${schema}.yaml)
    add_custom_command(OUTPUT ${schema}.h ${schema}.c COMMAND dynaloop::gen ${path} -o . DEPENDS ${path} dynaloop::gen)
endforeach()
add_custom_target(compile_inputs ALL DEPENDS shop.h language.h catalog.h)

# compile_test(<name> <command>...). The target of the same name lets `./dev test NAME` build the inputs.
function(compile_test name)
    add_custom_target(${name} ALL DEPENDS compile_inputs)
    add_test(NAME ${name} COMMAND ${ARGN})
endfunction()

foreach(family gcc clang)
    find_program(DYNALOOP_${family} ${family})
    if(NOT DYNALOOP_${family})
        message(STATUS "No ${family}: its compile tests are skipped")
        continue()
    endif()
    set(compile ${DYNALOOP_${family}} ${include_flags})
    compile_test(compile_c11_${family} ${compile} -std=c11 ${strict} -Wstrict-prototypes -fsyntax-only
        ${CMAKE_CURRENT_SOURCE_DIR}/right.c shop.c language.c catalog.c)
    compile_test(compile_overview_${family} ${compile} ${dynaloop_uv_CFLAGS} -std=gnu11 ${strict} -Wno-unused-parameter
        -fsyntax-only -x c ${CMAKE_CURRENT_SOURCE_DIR}/overview.c.in)
    compile_test(compile_cpp20_${family} ${compile} -std=c++20 ${strict} -Wno-missing-field-initializers -fsyntax-only
        ${CMAKE_CURRENT_SOURCE_DIR}/right.cpp)
    set(callables ${compile} -std=c++20 -fsyntax-only -x c++ ${CMAKE_CURRENT_SOURCE_DIR}/callables.cpp.in)
    compile_test(compile_kept_callable_${family} ${callables} -DKEPT_FOR_GOOD)
    set_tests_properties(compile_kept_callable_${family} PROPERTIES PASS_REGULAR_EXPRESSION "has no last run")
    if(family STREQUAL gcc AND CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
        compile_test(compile_awaited_lambda ${CMAKE_CXX_COMPILER} ${include_flags} -std=c++20 -fsyntax-only -x c++
            ${CMAKE_CURRENT_SOURCE_DIR}/callables.cpp.in -DINSIDE_CO_AWAIT)
        set_tests_properties(compile_awaited_lambda PROPERTIES PASS_REGULAR_EXPRESSION "captures twice")
    endif()
    list(JOIN compile | joined)
    # gcc looks for unused results only in a file without errors, so they have their own.
    foreach(file misuse.c unused.c dangling.cpp)
        cmake_path(GET file STEM name)
        compile_test(compile_${name}_${family} ${CMAKE_COMMAND} -DSOURCE=${CMAKE_CURRENT_SOURCE_DIR}/${file}.in
            -DFAMILY=${family} "-DCOMPILE=${joined}" -P ${CMAKE_CURRENT_SOURCE_DIR}/ExpectDiagnostics.cmake)
    endforeach()
endforeach()

if(DYNALOOP_clang)
    compile_test(compile_32_bit ${DYNALOOP_clang} --target=armv7-linux-gnueabihf -ffreestanding -fsyntax-only -x c
        ${PROJECT_SOURCE_DIR}/include/dynaloop/base.h)
    set_tests_properties(compile_32_bit PROPERTIES PASS_REGULAR_EXPRESSION "error: \"dynaloop needs a 64-bit target")
endif()

if(DYNALOOP_SANITIZE)
    set(sanitize -fsanitize=${DYNALOOP_SANITIZE})
endif()
compile_test(compile_stale_model ${CMAKE_CURRENT_SOURCE_DIR}/stale_model.sh ${PROJECT_SOURCE_DIR}/include
    $<TARGET_FILE:dynaloop_shared> ${CMAKE_C_COMPILER} ${sanitize})
add_dependencies(compile_stale_model dynaloop_shared)
