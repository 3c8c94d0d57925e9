/* The input as a size. One that is accepted reads back from its digits, and digits mean what
 * strtoull says. */
#include "fuzz.h"
#include "opal/mca/mca.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

void fuzz_target(const char *path, const char *text)
{
    (void)path;
    size_t bytes;
    const bool accepted = tsr_parse_size(text, &bytes);
    if (*text && !text[strspn(text, "0123456789")] && strlen(text) < 19)
        assert(accepted && bytes == strtoull(text, NULL, 10));
    if (!accepted)
        return;
    char digits[32];
    snprintf(digits, sizeof digits, "%zu", bytes);
    size_t again;
    const bool read_back = tsr_parse_size(digits, &again);
    assert(read_back && again == bytes);
}
