# dynaloop_generate(<target> <schema.yaml>...)
#
# Runs dynaloop-gen on each schema whenever it changes, compiles the resulting NAME.c into <target>, and puts
# NAME.h on the include path of <target> and of what links it. Call it in the directory that made <target>.
# In a cross-build, DYNALOOP_GENERATOR names a dynaloop-gen of the same version that runs on the build machine.
function(dynaloop_generate target)
    get_property(languages GLOBAL PROPERTY ENABLED_LANGUAGES)
    if(NOT "C" IN_LIST languages)
        message(FATAL_ERROR "dynaloop_generate: generated code is C; add C to the LANGUAGES of project()")
    endif()
    if(NOT TARGET ${target} OR NOT ARGN)
        message(FATAL_ERROR "dynaloop_generate takes a target that exists, and one or more schema files")
    endif()
    set(generator dynaloop::gen)
    if(DYNALOOP_GENERATOR)
        if(NOT IS_ABSOLUTE "${DYNALOOP_GENERATOR}" OR NOT EXISTS "${DYNALOOP_GENERATOR}")
            message(FATAL_ERROR "dynaloop_generate: DYNALOOP_GENERATOR is not the full path of a program: "
                "${DYNALOOP_GENERATOR}")
        endif()
        set(generator "${DYNALOOP_GENERATOR}")
    elseif(CMAKE_CROSSCOMPILING AND NOT CMAKE_CROSSCOMPILING_EMULATOR)
        message(FATAL_ERROR "dynaloop_generate: a cross-build needs -DDYNALOOP_GENERATOR=PATH, a dynaloop-gen "
            "that was built for this machine")
    endif()
    set(folder "${CMAKE_CURRENT_BINARY_DIR}/${target}.generated")
    foreach(schema IN LISTS ARGN)
        get_filename_component(path "${schema}" ABSOLUTE)
        get_filename_component(name "${schema}" NAME_WLE)
        add_custom_command(OUTPUT "${folder}/${name}.h" "${folder}/${name}.c"
            COMMAND ${CMAKE_COMMAND} -E make_directory "${folder}"
            COMMAND "${generator}" "${path}" -o "${folder}"
            DEPENDS "${path}" "${generator}"
            COMMENT "Generating ${name}.h and ${name}.c" VERBATIM)
        target_sources(${target} PRIVATE "${folder}/${name}.h" "${folder}/${name}.c")
    endforeach()
    # The schema's `includes` are looked up beside the CMakeLists.txt.
    target_include_directories(${target} PUBLIC "$<BUILD_INTERFACE:${folder}>"
        "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>")
endfunction()
