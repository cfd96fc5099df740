/* The former place of the enum functions. */
#pragma once

#include <dynaloop/model.h>
