// Turns users' names into ones that are safe in C and in a makefile.
#pragma once

#include "base/arena.h"

#include <stdbool.h>

// A C identifier of at most 48 characters that the driver does not use itself.
bool package_name_is_valid(const char *name);
// Whether NAME.h is a header of the C library too.
bool package_name_hides_header(const char *name);
// A valid name that hides no header, from any text, such as the stem of a model's file name.
const char *package_name_from(arena *pool, const char *words);

// Letters and digits, with one underscore for each run of anything else. It may be empty, or begin
// with a digit.
const char *package_identifier(arena *pool, const char *words);

bool is_c_identifier(const char *name);

#define IDENTIFIER_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"
