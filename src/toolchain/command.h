// Parses a command line of clang or GCC, and finds the role of each argument.
//
// A call with anything that is not surely understood gets an `obstacle`, and is run unchanged.
#pragma once

#include "recipe/knobs.h"
#include "util/hash.h"

// Keeps clang from warning of arguments that a step does not use. GCC never does.
#define QUIET_FLAG "-Qunused-arguments"

// The front end's options for what `-grecord-command-line` and `-frecord-command-line` record.
#define RECORDING_OPTIONS "-dwarf-debug-flags", "-record-command-line"

// Bits, so that several can be chosen at once. An option's value has the option's role.
typedef enum {
    ROLE_OPTION = 1 << 0, // the compiler itself, and all that has no other role
    ROLE_SOURCE = 1 << 1, // C or C++
    ROLE_ASSEMBLY = 1 << 2,
    ROLE_OBJECT = 1 << 3,     // any other file, which goes to the linker
    ROLE_LINKER = 1 << 4,     // -l, -L, -Wl,…
    ROLE_OUTPUT = 1 << 5,     // -o FILE
    ROLE_MODE = 1 << 6,       // -c
    ROLE_LANGUAGE = 1 << 7,   // -x NAME
    ROLE_DEPENDENCY = 1 << 8, // -MD, -MF and the like, and the assembler's listing
    ROLE_ANY = (1 << 9) - 1,
} Role;

typedef struct {
    Strings arguments;      // the compiler first; response files expanded
    Role *roles;            // one for each argument
    const char *obstacle;   // why honecc must leave this call unchanged, or NULL
    const char *offloading; // set if the only obstacle is that it also compiles for a device
    CompilerKind compiler_kind;
    bool links;
    bool partial;              // -r: the link makes an object
    int source_count;          // C, C++ and assembly
    const char *source;        // the last source
    const char *output;        // NULL if the compiler is to name it
    Hash flags;                // the fingerprint of the options that shape the generated code
    Strings shaping;           // those options, each joined to its value
    char level;                // '0' to '3', 's', 'z', 'g', or 'f' for -Ofast
    bool own_lto, own_profile; // the user's flags ask for these already
    bool no_lto;               // the flags say -fno-lto
    bool pic;                  // the flags say -fPIC or -shared, which allows interposition
} CompilerCommand;

// Takes ownership of `arguments`, and leaves the list empty.
void call_read(Strings *arguments, CompilerCommand *call);
void call_release(CompilerCommand *call);

// Whether the option's value is the next argument.
bool call_option_has_value(const char *option);

// Adds the arguments that play one of `roles` to `list`.
void call_select(const CompilerCommand *call, unsigned roles, Strings *list);

// Whether the call is one compile of C or C++, which a recipe can decide on.
bool call_is_compile(const CompilerCommand *call);

// `patterns` are as for text_among.
bool call_has_option(const CompilerCommand *call, const char *const *patterns);

// Whether the call asks for returns, indirect branches or registers to be protected.
bool call_is_hardened(const CompilerCommand *call);

bool call_has_debug_info(const CompilerCommand *call);

// Adds QUIET_FLAG, if the call's compiler needs it.
void call_add_quiet(const CompilerCommand *call, Strings *list);

// If the call writes a dependency file, adds the flags that keep its name and its target the same
// when the object is written elsewhere than at `output`.
void call_pin_dependencies(const CompilerCommand *call, const char *output, Strings *list);

// Returns the dependency file that a simple compile writes, or NULL. The caller frees it.
char *call_dependency_file(const CompilerCommand *call);

// Splits the call into simple calls that together do the same: one compile for each source, then
// the link if there is one, each with its -o. Intermediate objects go to `scratch`. Returns the
// number of parts. The caller releases each part and frees the array.
int call_split(const CompilerCommand *call, const char *scratch, CompilerCommand **parts);

// Returns the file that the linker would take for the argument at `index`, a path or a -l; or NULL.
// System folders are not searched. `folder` is where the call runs. The caller frees the path.
char *call_linked_file(const CompilerCommand *call, int index, const char *folder);
