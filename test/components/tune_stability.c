/* oshmem_tune's verdict on given timings. Arguments: how many of 10 are unsteady, and the
 * percentage of time lost. */
#include "check.h"
#include "oshmem/tools/oshmem_tune/stability.h"

int main(int argc, char **argv)
{
    CHECK_EQ(argc, 3);
    stability_t stability = {0};
    for (int i = 0; i < 10; i++) {
        const bool unsteady = i < strtol(argv[1], NULL, 10);
        double rounds[] = {1, 1, 1};
        rounds[i % 3] = unsteady ? 1.6 : 1.4;
        CHECK_EQ(stability_note(&stability, rounds[0], rounds[1], rounds[2]), unsteady);
    }
    stability_report(&stability, strtod(argv[2], NULL) / 100, "", stdout);
    return 0;
}
