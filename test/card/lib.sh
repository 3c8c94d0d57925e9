# Shared by the scripts that run jobs on the test card.
. "$(dirname "${BASH_SOURCE[0]}")/../lib.sh"

# A sanitizer's library has to come first, and then the card cannot watch the mappings.
export CARD=$BUILD/test/card/.libs
export CARD_PRELOAD=$CARD/mca_spml_card.so
[[ $TEST_CFLAGS != *-fsanitize* ]] || CARD_PRELOAD=

# on_card ROUTES PES [OPTION...] PROGRAM...   With `mixed` routes, pairs of PEs share memory.
on_card() {
    local routes=(--mca spml card)
    [ "$1" = all ] || routes=(--mca spml sm,card --mca spml_sm_domain_size 2)
    oshrun --mca mca_base_component_path "$CARD" -x LD_PRELOAD="$CARD_PRELOAD" "${routes[@]}" \
        -n "${@:2}"
}

# The worst card, and then each other way through the engine.
VARIANTS=(
    "--mca spml_card_atomics 1"
    "--mca spml_card_atomics 0"
    "--mca spml_card_atomics 1 --mca spml_card_ordered 1"
    "--mca spml_card_atomics 0 --mca spml_card_ordered 1"
    "--mca spml_card_visible 1"
    "--mca spml_card_rma messages"
)
