/* Sizes as users write them. It needs nothing else, so tools can compile it in. */
#include "opal/mca/mca.h"

#include <ctype.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>

bool tsr_parse_size(const char *text, size_t *bytes)
{
    static const char multipliers[] = "kmgt";
    text += strspn(text, " \t+");
    if (!isdigit((unsigned char)text[text[0] == '.']))
        return false;

    /* The program's locale may have a decimal comma. */
    const locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    char *end;
    long double value = strtold_l(text, &end, plain);
    freelocale(plain);

    end += strspn(end, " \t\r\n");
    const char *const multiplier = *end ? strchr(multipliers, tolower((unsigned char)*end)) : NULL;
    if (multiplier)
        value *= (long double)(UINT64_C(1) << (10 * (multiplier - multipliers + 1)));
    else if (*end && strcasecmp(end, "b") != 0)
        return false;
    if (value >= (long double)SIZE_MAX)
        return false;
    const size_t whole = (size_t)value;
    *bytes = whole + ((long double)whole < value);
    return true;
}
