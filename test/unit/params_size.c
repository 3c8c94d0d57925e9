/* Sizes, as the specification writes them. */
#include "check.h"
#include "opal/mca/mca.h"

int main(void)
{
    static const struct {
        const char *text;
        size_t bytes;
    } good[] = {{"0", 0},          {"4096", 4096},      {"20m", 20971520},
                {"3.1M", 3250586}, {".5m", 524288},     {"0.5m", 524288},
                {"20kk", 20480},   {"1GB", 1UL << 30},  {"2T", 2UL << 40},
                {"1.", 1},         {"0.1", 1},          {"1e6", 1000000},
                {"100B", 100},     {" 8 k \r\n", 8192}, {"1099511627777", (1UL << 40) + 1}};
    static const char *const bad[] = {"",    "k",    ".",   "-1",  "-0.5m", "12x",       "1,5g",
                                      "1 2", "1..2", "inf", "nan", "1e30",  "16777216t", "1e99999"};
    for (size_t i = 0; i < sizeof good / sizeof *good; i++) {
        size_t bytes = SIZE_MAX;
        printf("\"%s\"\n", good[i].text);
        CHECK(tsr_parse_size(good[i].text, &bytes));
        CHECK_EQ(bytes, good[i].bytes);
    }
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++) {
        size_t bytes = 7;
        printf("\"%s\"\n", bad[i]);
        CHECK(!tsr_parse_size(bad[i], &bytes));
        CHECK_EQ(bytes, 7);
    }
    return 0;
}
