/* Loading a library's functions into a struct of pointers that have their names and types. */
#ifndef HEDDLE_TILES_LIBRARY_H
#define HEDDLE_TILES_LIBRARY_H

#include <dlfcn.h>

/* Two steps, so that a name that is a macro, such as cublasDgemm, is expanded first. */
#define LIBRARY_TEXT_OF(name) #name
#define LIBRARY_TEXT(name) LIBRARY_TEXT_OF(name)

#define LIBRARY_POINTER(name) __typeof__(name) *name /* NOLINT(bugprone-macro-parentheses): a declaration */
/* NULL if it is missing, and then dlerror() says so. */
#define LIBRARY_FIND(library, table, name)                                                                   \
    ((table).name = (__typeof__(name) *)dlsym(library, LIBRARY_TEXT(name)))

#endif
