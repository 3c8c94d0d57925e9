/* Tessera SDK: what every component exports, whatever its framework.
 *
 * A component is a shared object named mca_<framework>_<name>.so that defines `tsr_component`.
 * Descriptors and tables only grow at the end, and entries past a component's stated size read
 * as zero, so a component built against an older SDK keeps working. */
#ifndef TESSERA_COMPONENT_H
#define TESSERA_COMPONENT_H

#include <tessera/base.h>

#define TSR_COMPONENT_MAGIC UINT64_C(0x5445535345524121)
#define TSR_SDK_VERSION 1

typedef enum tsr_param_type {
    TSR_PARAM_BOOL,   /* bool */
    TSR_PARAM_INT,    /* int, within min and max */
    TSR_PARAM_SIZE,   /* size_t, with an optional k, m, g or t */
    TSR_PARAM_STRING, /* const char * */
    TSR_PARAM_CHOICE, /* int: the position of the value in `choices` */
} tsr_param_type_t;

/* One row drives parsing, oshmem_info and SHMEM_INFO. A table ends with a row of zeros. */
typedef struct tsr_param {
    const char *name; /* without the "<framework>_<component>_" in front; "new=old" has an alias */
    tsr_param_type_t type;
    void *value;         /* set before query */
    const char *initial; /* the default, as a user would write it */
    const char *help;
    const char *choices; /* "auto,linear=0,tree=1=2": names, each with its aliases */
    int min, max;        /* both 0: any int */
    bool job_wide;       /* PEs that disagree on it stop at start-up */
} tsr_param_t;

/* Loaded whatever the selection lists, and cannot be excluded: others build on it. */
#define TSR_COMPONENT_FALLBACK 1u

typedef struct tsr_component {
    uint64_t magic;
    uint32_t size;
    uint32_t sdk_version;
    const char *framework;
    uint32_t framework_version;
    uint32_t table_size;
    const void *table; /* the framework's function table */

    const char *name;
    const char *summary;
    int priority; /* the default of <framework>_<name>_priority; the highest wins */
    unsigned flags;
    const tsr_param_t *params;

    /* All three are optional, and run again when the library is started again. query and open
     * return NULL, or the reason why the component cannot run. query has no side effects. */
    const char *(*query)(void);
    const char *(*open)(void);
    void (*close)(void);

    /* Optional, before its parameters are set. It may change the default priority to suit this
     * machine, and returns why that is what it is. Every job calls it, so it must be quick. */
    const char *(*assess)(int *priority);
} tsr_component_t;

/* The descriptor's first fields. Each framework's header wraps this. */
#define TSR_COMPONENT_HEADER(framework_name, version, functions)                                   \
    .magic = TSR_COMPONENT_MAGIC, .size = sizeof(tsr_component_t), .sdk_version = TSR_SDK_VERSION, \
    .framework = (framework_name), .framework_version = (version),                                 \
    .table_size = sizeof(functions), .table = &(functions)

TSR_EXPORT extern const tsr_component_t tsr_component;

/* The value of <framework>_base_verbose. */
TSR_EXPORT int tsr_verbosity(const char *framework);

#endif
