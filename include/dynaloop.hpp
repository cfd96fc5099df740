/* dynaloop for C++20: owners, callables, coroutines and expressions over the C API, which stays available.
 * Errors are values, and nothing here throws. The thread rules are those of the C function behind each name.
 */
#pragma once

#include <dynaloop/cpp/call.hpp>
#include <dynaloop/cpp/expression.hpp>
#include <dynaloop/cpp/future.hpp>
#include <dynaloop/cpp/owners.hpp>
#include <dynaloop/cpp/values.hpp>

// Options and items are meant to be written with members left out, as zero is each one's default. -Wextra
// objects where they are written, and no attribute of a type prevents it, so the warning is turned off for
// the rest of the file. Define DYNA_KEEP_INITIALIZER_WARNINGS to keep it.
#ifndef DYNA_KEEP_INITIALIZER_WARNINGS
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"
#elif __has_warning("-Wmissing-designated-field-initializers")
#pragma clang diagnostic ignored "-Wmissing-designated-field-initializers"
#elif __clang_major__ >= 18
#pragma clang diagnostic ignored "-Wmissing-field-initializers"
#endif
#endif
