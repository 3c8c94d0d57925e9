/* The body of oshmem_info. */
#include "oshmem/core/runtime/info.h"

#include "config.h"
#include "opal/mca/listing.h"
#include "opal/mca/settings.h"
#include "oshmem/core/state/parameters.h"

#include <shmem.h>

static void print_overview(bool parsable)
{
    printf(parsable ? "package:%s\noshmem:version:full:" PACKAGE_VERSION "\n" : "%s\n",
           "Tessera " PACKAGE_VERSION);
    printf(parsable ? "oshmem:version:api:%d.%d\n" : "OpenSHMEM version: %d.%d\n",
           SHMEM_MAJOR_VERSION, SHMEM_MINOR_VERSION);
    printf(parsable ? "oshmem:version:sdk:%d\n" : "Plug-in SDK version: %d\n", TSR_SDK_VERSION);
    printf(parsable ? "path:libdir:%s\n" : "Library folder: %s\n", tsr_library_folder());
    tsr_listing_components(stdout, parsable);
}

void tsr_info_print(bool parsable, bool overview, const tsr_info_filter_t *filters,
                    size_t filter_count)
{
    tsr_settings_read();
    tsr_listing_load(tsr_frameworks);
    if (overview)
        print_overview(parsable);
    if (overview && filter_count && !parsable)
        printf("\nParameters\n");
    for (size_t i = 0; i < filter_count; i++)
        tsr_listing_params(stdout, parsable, filters[i].frameworks, filters[i].components);
}
