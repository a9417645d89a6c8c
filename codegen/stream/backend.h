// The back end for the streaming core of docs/streaming.md.
#pragma once

#include "codegen/backend.h"

extern const backend stream_backend;
