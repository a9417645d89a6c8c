// Defines the descriptor_format NAMED() from the file TABLE, then forgets both macros.

// One char stands for each bit, so that offsetof numbers the bits. The char before each field lets
// it have none, and is counted out again.
struct NAMED(_bits) {
#define FORMAT(name, value)
#define FIELD(owner, name, bits) char owner##_##name[1 + (bits)];
#include TABLE
#undef FIELD
#undef FORMAT
};

enum {
#define FORMAT(name, value)
#define FIELD(owner, name, bits) NAMED(_##owner##_##name),
#include TABLE
#undef FIELD
#undef FORMAT
    NAMED(_fields)
};

enum {
#define FORMAT(name, value) NAMED(_##name) = (value),
#define FIELD(owner, name, bits)
#include TABLE
#undef FIELD
#undef FORMAT
};

#define BITS_BEFORE(field) ((int)offsetof(struct NAMED(_bits), field) - NAMED(_##field))
#define START_OF_TRANSFER BITS_BEFORE(TRANSFER_CHECK)
#define START_OF_TILE BITS_BEFORE(TILE_CHECK)
#define START_OF_SETUP BITS_BEFORE(SETUP_CHECK)
#define START_OF_SCALING BITS_BEFORE(SCALING_BIAS)
#define ALL_BITS ((int)sizeof(struct NAMED(_bits)) - NAMED(_fields))

static_assert(START_OF_TILE - START_OF_TRANSFER <= NAMED(_TRANSFER_BITS), "transfer overflows");
static_assert(START_OF_SETUP - START_OF_TILE <= NAMED(_COMPUTE_BITS), "tile overflows");
static_assert(START_OF_SCALING - START_OF_SETUP <= NAMED(_COMPUTE_BITS), "setup overflows");
static_assert(ALL_BITS - START_OF_SCALING <= NAMED(_SCALING_BITS), "scaling overflows");

static const descriptor_format NAMED() = {
#define FORMAT(name, value) .facts[FORMAT_##name] = (value),
#define FIELD(owner, name, bits)                                                                   \
    .fields[owner##_##name] = {#owner "_" #name, BITS_BEFORE(owner##_##name) - START_OF_##owner,   \
                               bits},
#include TABLE
#undef FIELD
#undef FORMAT
};

#undef NAMED
#undef TABLE
