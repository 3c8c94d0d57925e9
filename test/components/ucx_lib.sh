# Shared by the scripts that test the UCX components on one machine.
. "$(dirname "${BASH_SOURCE[0]}")/../lib.sh"

if [ ! -e "$PREFIX/lib/tessera/mca_spml_ucx.so" ]; then
    skip_rest "the UCX components" "they are not built"
fi

# A mode is ROUTES/RMA/ATOMICS. With `mixed`, only pairs of PEs share memory.
MODES=$(echo {all,mixed}/{messages,device}/{basic,ucx})
# What is chosen without an RDMA device, and with one.
USUAL_MODES=$(echo {all,mixed}/{messages/basic,device/ucx})

# launch MODE PES ARGUMENT...   for a job that a PE leaves, of which UCX may rightly complain
launch() {
    local routes rma atomics options=(--mca spml ucx)
    IFS=/ read -r routes rma atomics <<<"$1"
    [ "$routes" = mixed ] && options=(--mca spml_sm_domain_size 2)
    oshrun "${options[@]}" --mca spml_ucx_rma "$rma" --mca atomic "$atomics" -n "${@:2}"
}

# job MODE PES ARGUMENT...   the same, but returns 99 if UCX complained
job() {
    launch "$@" 2>&1 | tee job.log
    local status=${PIPESTATUS[0]}
    grep -Eq 'UCX +(WARN|ERROR|FATAL)' job.log && return 99
    return "$status"
}

# with NAME=VALUE... COMMAND...   like env, for a shell function
with() {
    while [[ $1 = *=* ]]; do
        export "${1?}"
        shift
    done
    "$@"
}
