#include "codegen/package/names.h"

#include "base/numbers.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

enum { NAME_LIMIT = 48 };

bool is_c_identifier(const char *name) {
    return name[0] && !isdigit((unsigned char)name[0]) &&
           !name[strspn(name, IDENTIFIER_CHARACTERS)];
}

// The driver's own prefixes and file names.
static bool is_reserved(const char *name) {
    static const char *const names[] = {"rt",       "o2r",     "onnx2rtl", "example",
                                        "selftest", "symbols", "makefile", "gnumakefile"};
    for (int i = 0; i < COUNT_OF(names); i++)
        if (strcasecmp(name, names[i]) == 0)
            return true;
    return strncasecmp(name, "rt_", 3) == 0 || strncasecmp(name, "o2r_", 4) == 0;
}

// The headers of C, POSIX and glibc that have no folder.
bool package_name_hides_header(const char *name) {
    static const char headers[] =
        " aio aliases alloca ar argp argz assert byteswap complex cpio crypt ctype dirent dlfcn "
        "elf "
        "endian envz err errno error execinfo fcntl features fenv float fmtmsg fnmatch fpu_control "
        "fstab fts ftw gconv getopt glob grp gshadow iconv ieee754 ifaddrs inttypes iso646 "
        "langinfo "
        "lastlog libgen libintl limits link locale malloc math mcheck memory mntent monetary "
        "mqueue "
        "ndbm netdb nl_types nss obstack paths poll printf pthread pty pwd regex resolv sched "
        "search "
        "semaphore setjmp sgtty shadow signal spawn stab stdalign stdarg stdatomic stdbit stdbool "
        "stdckdint stddef stdint stdio stdio_ext stdlib stdnoreturn string strings stropts syscall "
        "sysexits syslog tar termio termios tgmath threads time trace ttyent uchar ucontext ulimit "
        "unistd utime utmp utmpx values wait wchar wctype wordexp ";
    char word[NAME_LIMIT + 3];
    snprintf(word, sizeof word, " %s ", name);
    return strstr(headers, word) != NULL;
}

bool package_name_is_valid(const char *name) {
    return is_c_identifier(name) && name[0] != '_' && strlen(name) <= NAME_LIMIT &&
           !is_reserved(name);
}

const char *package_identifier(arena *pool, const char *words) {
    char *name = arena_alloc(pool, NAME_LIMIT + 1, 1);
    size_t length = 0;
    for (; *words && length < NAME_LIMIT; words++) {
        if (*words != '_' && strchr(IDENTIFIER_CHARACTERS, *words))
            name[length++] = *words;
        else if (length > 0 && name[length - 1] != '_')
            name[length++] = '_';
    }
    if (length > 0 && name[length - 1] == '_')
        name[length - 1] = 0;
    return name;
}

const char *package_name_from(arena *pool, const char *words) {
    const char *name = package_identifier(pool, words);
    return package_name_is_valid(name) && !package_name_hides_header(name)
               ? name
               : package_identifier(pool, arena_format(pool, "model_%s", name));
}
