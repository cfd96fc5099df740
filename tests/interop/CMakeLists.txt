# The fake against what others wrote. ./dev interop installs Node.js, and starts dynalite and moto.
if(NOT TARGET dynaloop-fake)
    return()
endif()

# add_fake_test(<name> <script> <argument>...): the target of that name builds the program for ./dev.
function(add_fake_test name script)
    add_custom_target(${name} DEPENDS dynaloop-fake)
    set(interpreter node)
    if(script MATCHES "\\.py$")
        set(interpreter sh -c [[exec "$DYNALOOP_PYTHON" -B "$0" "$@"]])
    endif()
    add_test(NAME ${name} COMMAND ${interpreter} ${CMAKE_CURRENT_SOURCE_DIR}/fake/${script} $<TARGET_FILE:dynaloop-fake> ${ARGN})
    set_tests_properties(${name} PROPERTIES LABELS interop ENVIRONMENT "${test_environment}" TIMEOUT 600)
endfunction()

add_fake_test(interop_fake_dynalite differential.mjs dynalite 20000)
add_fake_test(interop_fake_moto differential.mjs moto 1000)
add_fake_test(interop_fake_sdk sdk.mjs)
add_fake_test(interop_fake_streams streams.py)
add_fake_test(interop_fake_vectors vectors.py)
add_fake_test(interop_fake_gzip gzip.mjs)
add_fake_test(interop_fake_conformance conformance.mjs ${PROJECT_SOURCE_DIR}/../shared/conformance)
set_tests_properties(interop_fake_conformance PROPERTIES SKIP_RETURN_CODE 77)

# These programs must between them send every operation that the library can.
set(senders client_batch client_conditions client_item_reads client_items client_locks client_modify client_partiql
    client_query client_scan client_tables client_transactions client_updates client_vectors interop_moto_streams
    interop_rare_requests)
add_custom_target(interop_every_request DEPENDS ${senders})
list(TRANSFORM senders REPLACE ".+" "$<TARGET_FILE:\\0>")
add_test(NAME interop_every_request
    COMMAND sh -c [[exec "$DYNALOOP_PYTHON" -B "$0" "$@"]] ${CMAKE_CURRENT_SOURCE_DIR}/every_request.py ${senders})
set_tests_properties(interop_every_request PROPERTIES LABELS interop ENVIRONMENT "${test_environment}" TIMEOUT 600)
