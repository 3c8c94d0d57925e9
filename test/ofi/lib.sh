# Shared by the scripts that test the libfabric components.
. "$(dirname "${BASH_SOURCE[0]}")/../lib.sh"
[ -e "$PREFIX/lib/tessera/mca_spml_ofi.so" ] || skip_rest "the ofi components" "they are not built"
unset $(compgen -e | grep '^FI_')

# libfabric takes any interface that it finds, so each job has a network and a /sys of its own.
apart() {
    local private=(unshare --net --mount)
    [ "$(id -u)" = 0 ] || private+=(--map-root-user)
    "${private[@]}" bash -c \
        'PATH=$PATH:/usr/sbin:/sbin && ip link set lo up && mount -t sysfs none /sys && "$@"' - "$@"
}
why=$(apart true 2>&1) || skip_rest "the ofi components" "no private network: $why"

# on_ofi PROVIDER RMA PES ARGUMENT...   With `device`, the atomics are libfabric's too.
on_ofi() {
    local atomics=basic
    [ "$2" = messages ] || atomics=ofi
    FI_PROVIDER=$1 apart oshrun --mca spml ofi --mca spml_ofi_rma "$2" --mca atomic $atomics -n "${@:3}"
}
export RXM='tcp;ofi_rxm'
