/* Registers a parameter of each type and prints the values. With NAME VALUE it then sets that
 * variable and does it again, as when the library is started a second time. */
#include "opal/mca/mca.h"

#include <stdlib.h>

static bool flag;
static int count;
static size_t room;
static const char *label;
static int shape;

static const tsr_param_t params[] = {
    {.name = "flag", .type = TSR_PARAM_BOOL, .value = &flag, .initial = "true"},
    {.name = "count=number",
     .type = TSR_PARAM_INT,
     .value = &count,
     .initial = "3",
     .min = -2,
     .max = 99},
    {.name = "room", .type = TSR_PARAM_SIZE, .value = &room, .initial = "2k", .job_wide = true},
    {.name = "label", .type = TSR_PARAM_STRING, .value = (void *)&label, .initial = "none"},
    {.name = "shape",
     .type = TSR_PARAM_CHOICE,
     .value = &shape,
     .initial = "auto",
     .choices = "auto,linear=0,tree=1=2",
     .job_wide = true},
    {0},
};

static void show(void)
{
    tsr_mca_register("demo", params);
    const char *const exported = getenv("EXPORTED");
    printf("flag=%d count=%d room=%zu label=<%s> shape=%d exported=<%s>\n", flag, count, room,
           label, shape, exported ? exported : "");
}

int main(int argc, char **argv)
{
    show();
    if (argc == 3) {
        setenv(argv[1], argv[2], 1);
        show();
    }
    tsr_mca_check_names();
    tsr_mca_print(stdout);
    char *const signature = tsr_mca_signature();
    for (char *c = signature; *c; c++)
        putchar(*c == '\n' ? ';' : *c);
    putchar('\n');
    free(signature);
    return 0;
}
